"""Whether `mailguard scan` judges real mail alike, however it is stored or damaged.

python benchmarks/mail_formats.py stores DATA  the same messages in every store
python benchmarks/mail_formats.py damage DATA  messages and pictures with false charsets, broken base64 and so on
"""

import base64
import email
import gzip
import json
import mailbox
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

SEPARATOR = b"From pat@example.org Mon Mar  3 09:15:00 2025\n"
PROPERTIES = b'<?xml version="1.0"?>\n<!DOCTYPE plist><plist><dict/></plist>\n'
COMPARED = ("message_id", "from", "subject", "verdict", "score", "scores", "images", "problems")

Record = dict[str, Any]
Writer = Callable[[Path, Sequence[bytes]], None]


def scanned(writer: Writer, messages: Sequence[bytes], *options: str) -> list[Record]:
    with tempfile.TemporaryDirectory() as folder:
        writer(Path(folder), messages)
        command = [sys.executable, "-m", "mailguard_cli", "scan", "--json", *options, folder]
        return [json.loads(line) for line in subprocess.check_output(command, stderr=subprocess.DEVNULL).splitlines()]


def sample(data: Path, pattern: str, count: int) -> list[bytes]:
    paths = sorted(data.glob(pattern))
    return [path.read_bytes() for path in paths[:: max(len(paths) // count, 1)][:count]]


def files(pattern: str, convert: Callable[[bytes], bytes] = bytes) -> Writer:
    def write(root: Path, messages: Sequence[bytes]) -> None:
        (root / pattern).parent.mkdir(parents=True, exist_ok=True)
        for number, raw in enumerate(messages):
            (root / pattern.format(f"{number:05}")).write_bytes(convert(raw))

    return write


def mbox(name: str, entry: Callable[[bytes], bytes], convert: Callable[[bytes], bytes] = bytes) -> Writer:
    return lambda root, messages: files(name, convert)(root, [b"".join(entry(raw) + b"\n" for raw in messages)])


def by_python(kind: type[mailbox.Mailbox]) -> Writer:
    def write(root: Path, messages: Sequence[bytes]) -> None:
        box = kind(root / "box")
        for raw in messages:
            box.add(raw)
        box.close()

    return write


def quoted(raw: bytes) -> bytes:
    return SEPARATOR + re.sub(rb"\n(>*From )", rb"\n>\1", raw)


def thunderbird(raw: bytes) -> bytes:
    """A deleted copy, then the message."""
    return b"".join(b"From - \nX-Mozilla-Status: %b\n%b" % (status, raw) for status in (b"0009", b"0001"))


STORES: dict[str, Writer] = {
    "mbox, quoted": mbox("a.mbox", quoted),
    "mbox, unquoted, no extension": mbox("a", lambda raw: SEPARATOR + raw),
    "mbox, Content-Length": mbox(
        "a", lambda raw: b"%bContent-Length: %d\n%b" % (SEPARATOR, len(raw.partition(b"\n\n")[2]), raw)
    ),
    "mbox, CRLF": mbox("a", quoted, lambda data: data.replace(b"\n", b"\r\n")),
    "mbox, gzip": mbox("a.gz", quoted, lambda data: gzip.compress(data, 1)),
    "mbox by Python": by_python(mailbox.mbox),
    "Thunderbird": mbox("Mail/Local Folders/Inbox.sbd/Work", thunderbird),
    "Takeout": mbox("All mail.mbox", lambda raw: quoted(b"X-GM-THRID: 1\nX-Gmail-Labels: Spam,Unread\n" + raw)),
    "Apple export": mbox("Work.mbox/mbox", quoted),
    "Apple .emlx": files("V10/A/INBOX.mbox/Data/Messages/{}.emlx", lambda raw: b"%d\n" % len(raw) + raw + PROPERTIES),
    "Maildir by Python": by_python(mailbox.Maildir),
    "Maildir++": files(".Lists.Python/cur/{}.host,U=1:2,S"),
    "MH by Python": by_python(mailbox.MH),
    ".EML, byte-order mark, CRLF": files("{}.EML", lambda raw: b"\xef\xbb\xbf" + raw.replace(b"\n", b"\r\n")),
}


def compare_stores(data: Path) -> None:
    found = sample(data, "mail/spamassassin/test/*/*", 300) + sample(data, "mail/today/*/*", 200)
    messages = [re.sub(rb"\AFrom .*\n", b"", raw).replace(b"\r\n", b"\n").rstrip(b"\n") + b"\n" for raw in found]
    messages = [b"Message-ID: <%d@example.org>\n%b" % numbered for numbered in enumerate(messages)]
    expected = {record["message_id"]: record for record in scanned(files("{}.eml"), messages)}
    print("| Store | Messages | Same verdict | Same in every field |")
    for name, writer in STORES.items():
        records = scanned(writer, messages)
        pairs = [(record, expected[record["message_id"]]) for record in records if record["message_id"] in expected]
        verdicts = sum(ours["verdict"] == theirs["verdict"] for ours, theirs in pairs)
        print(f"| {name} | {len(records)} | {verdicts} | {sum(is_same(*pair) for pair in pairs)} |", flush=True)


def is_same(ours: Record, theirs: Record) -> bool:
    """Scores differ in their last digits with a message's place in its batch."""
    if abs((ours["score"] or 0) - (theirs["score"] or 0)) > 1e-5:
        return False
    return all(ours[field] == theirs[field] for field in COMPARED if not field.startswith("score"))


ENCODINGS: dict[str, Callable[[bytes], bytes]] = {
    "sound": base64.encodebytes,
    "base64 without padding": lambda data: base64.encodebytes(data).rstrip(b"=\n"),
    "base64 with foreign characters": lambda data: base64.encodebytes(data).replace(b"A", b"!A*"),
    "base64 with inner padding": lambda data: b"".join(
        base64.encodebytes(data[at : at + 50]) for at in range(0, len(data), 50)
    ),
}
TEXT_ENCODINGS = ENCODINGS | {
    "base64 after a decoy": lambda data: b"see you on Monday\n" + base64.encodebytes(data),
    "base64 that is plain text": bytes,
    "false byte-order mark": lambda data: base64.encodebytes(b"\xff\xfe" + data),
}
CHARSETS = ("utf-16", "utf-32", "utf-7", "cp037", "iso-2022-kr", "iso-2022-jp", "shift_jis", "koi8-r", "no-such", "")
PICTURE_DAMAGE: dict[str, Callable[[bytes], bytes]] = {
    "last 2 bytes cut off": lambda data: data[:-2],
    "last 10% cut off": lambda data: data[: len(data) * 9 // 10],
    "last 50% cut off": lambda data: data[: len(data) // 2],
    "rubbish appended": lambda data: data + bytes(range(256)),
}


def rewritten(raw: bytes, encode: Callable[[bytes], bytes] = base64.encodebytes, charset: str | None = None) -> bytes:
    message = email.message_from_bytes(raw)
    for part in message.walk():
        if part.get_content_maintype() == "text" and isinstance(data := part.get_payload(decode=True), bytes):
            del part["Content-Transfer-Encoding"]
            part["Content-Transfer-Encoding"] = "base64"
            part.set_payload(encode(data).decode("ascii", "surrogateescape"))
            if charset is not None:
                part.set_param("charset", charset)
    return message.as_bytes(policy=message.policy.clone(max_line_length=0))


def is_rewritable(raw: bytes) -> bool:
    """Python cannot write a multipart body back that lacks its boundary."""
    parts = email.message_from_bytes(raw).walk()
    return all(part.is_multipart() for part in parts if part.get_content_maintype() == "multipart")


def with_picture(encoded: bytes, media_type: bytes = b"image/jpeg") -> bytes:
    head = b"From: Pat <pat@example.org>\nSubject: Hello\nContent-Transfer-Encoding: base64\n"
    return b"%bContent-Type: %b\n\n%b" % (head, media_type, encoded)


def report(versions: dict[str, list[bytes]], spam_count: int) -> None:
    """The first version is the sound one. In each, the spam comes first."""
    records = iter(scanned(files("{}.eml"), [raw for messages in versions.values() for raw in messages]))
    verdicts = {name: [next(records)["verdict"] for _ in messages] for name, messages in versions.items()}
    ham_count = len(versions["sound"]) - spam_count
    print(
        f"| Damage | Of {spam_count} spam: spam | unsure | ham | error | newly ham | Of {ham_count} ham: newly spam |"
    )
    for name, now in verdicts.items():
        changes = [after if after != before else "" for before, after in zip(verdicts["sound"], now, strict=True)]
        counts = [now[:spam_count].count(verdict) for verdict in ("spam", "unsure", "ham", "error")]
        counts += [changes[:spam_count].count("ham"), changes[spam_count:].count("spam")]
        print(f"| {name} | {' | '.join(map(str, counts))} |", flush=True)


def compare_damage(data: Path) -> None:
    spam = sample(data, "mail/spamassassin/test/spam/*", 150) + sample(data, "mail/today/spam/*", 150)
    ham = sample(data, "mail/spamassassin/test/ham/*", 50) + sample(data, "mail/today/ham/*", 50)
    spam, ham = ([raw for raw in found if is_rewritable(raw)] for found in (spam, ham))
    messages = spam + ham
    versions = {name: [rewritten(raw, encode) for raw in messages] for name, encode in TEXT_ENCODINGS.items()}
    versions |= {f"charset={name}": [rewritten(raw, charset=name) for raw in messages] for name in CHARSETS}
    report(versions, len(spam))
    spam = sample(data, "images/dredze/spam/*", 100)
    pictures = spam + sample(data, "images/everyday-fullsize/ham/*", 30)
    versions = {name: [with_picture(encode(picture)) for picture in pictures] for name, encode in ENCODINGS.items()}
    versions["typed as a PDF"] = [with_picture(base64.encodebytes(picture), b"application/pdf") for picture in pictures]
    for name, damage in PICTURE_DAMAGE.items():
        versions[name] = [with_picture(base64.encodebytes(damage(picture))) for picture in pictures]
    report(versions, len(spam))


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["stores", folder]:
            compare_stores(Path(folder))
        case ["damage", folder]:
            compare_damage(Path(folder))
        case _:
            sys.exit(__doc__)
