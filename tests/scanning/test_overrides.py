import pytest

from mailguard.bundle import SHIPPED, load_bundle
from mailguard.config import Config
from mailguard.learning import Lessons
from mailguard.message import parse
from mailguard.overrides import Overrides
from mailguard.scanner import Scanner
from sample_mail import letter, rows, sample, write_files

CLUB = (
    "The rowing club meets at the boathouse on {day} to paint the oars and mend the landing stage. {name} will bring "
    "soup, and the treasurer would like last season's receipts back before the committee closes the books."
)
FORGED = {"Authentication_Results": "mx.example.org; dmarc=fail"}


def verdicts(mailguard, folder):
    return [row["verdict"] for row in rows(mailguard("scan", folder, "--json"))]


def test_a_correction_reaches_similar_mail_and_can_be_replaced_and_forgotten(mailguard, tmp_path):
    texts = [CLUB.format(day="Monday", name="Ada"), CLUB.format(day="Friday", name="Bert")]
    folder = write_files(tmp_path, [*map(letter, texts), sample(False, 1)])
    first, untaught = folder / "0000.eml", rows(mailguard("scan", folder, "--json"))
    assert "spam" not in [row["verdict"] for row in untaught]

    assert "Learned 1 message as spam" in mailguard("learn", "--spam", first).stdout
    once = rows(mailguard("scan", folder, "--json"))
    assert [row["verdict"] for row in once[:2]] == ["spam", "spam"]
    assert once[2] == untaught[2]

    assert (
        "1 known already" in mailguard("learn", "--spam", "-", stdin=first.read_bytes().replace(b"\n", b"\r\n")).stdout
    )
    assert rows(mailguard("scan", folder, "--json")) == once

    mailguard("learn", "--ham", first)
    assert verdicts(mailguard, folder)[:2] == ["ham", "ham"]
    assert "0 spam, 1 legitimate" in mailguard("status").stdout

    mailguard("learn", "--forget", first)
    assert rows(mailguard("scan", folder, "--json")) == untaught


def test_state_is_private(mailguard, home):
    mailguard("learn", "--ham", "-", stdin=letter("Hello there"))
    assert [path.stat().st_mode & 0o077 for path in (home, home / "state.sqlite")] == [0, 0]


def test_learn_wants_exactly_one_label(mailguard):
    assert "exactly one" in mailguard("learn", "--ham", "--spam", "-").stderr


@pytest.mark.parametrize(
    ("overrides", "is_spam", "headers", "verdict"),
    [
        (Overrides(), True, {}, "spam"),
        (Overrides(Lessons(correspondents=frozenset({"kim@mail.example.net"}))), True, {}, "ham"),
        (Overrides(Lessons(correspondents=frozenset({"kim@mail.example.net"}))), True, FORGED, "spam"),
        (Overrides(config=Config(allow=frozenset({"example.net"}))), True, {}, "ham"),
        (Overrides(config=Config(allow=frozenset({"example.net"}))), True, FORGED, "spam"),
        (Overrides(config=Config(allow=frozenset({"ample.net"}))), True, {}, "spam"),
        (Overrides(config=Config(block=frozenset({"example.net"}))), False, {}, "spam"),
        (
            Overrides(config=Config(allow=frozenset({"kim@mail.example.net"}), block=frozenset({"example.net"}))),
            False,
            {},
            "ham",
        ),
    ],
)
def test_correspondents_and_lists(overrides, is_spam, headers, verdict):
    message = parse(sample(is_spam, 0, sender="Kim <Kim@mail.example.net>", **headers))
    assert Scanner(load_bundle(SHIPPED), overrides=overrides).judge([message])[0].verdict == verdict
