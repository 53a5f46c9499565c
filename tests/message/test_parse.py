import base64

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mailguard import limits, message
from mailguard.message import parse, parse_unguarded
from sample_mail import drawing, letter

HEAD = b"From: Pat <pat@example.org>\nSubject: Hello\n"
PITCH = b"Claim your unclaimed lottery prize today, before it is gone"
ENCODED = base64.encodebytes(PITCH)
BASE64 = b"Content-Transfer-Encoding: base64\n\n"
HTML = b"Content-Type: text/html\n\n"
PICTURE = drawing(True, 1)


def multipart(subtype, *parts, boundary=b"cut"):
    body = b"".join(b"--%b\n%b\n" % (boundary, part) for part in parts)
    return b'Content-Type: multipart/%b; boundary="%b"\n\n%b--%b--\n' % (subtype, boundary, body, boundary)


def nested(depth, inner=b"\n" + PITCH):
    for level in range(depth):
        inner = multipart(b"mixed", inner, boundary=b"level%d" % level)
    return inner


DISGUISES = {
    "base64 without padding": BASE64 + ENCODED.rstrip(b"=\n"),
    "base64 with foreign characters": BASE64 + b"!*".join([ENCODED[:9], ENCODED[9:30], ENCODED[30:]]),
    "base64 with inner padding": BASE64 + base64.b64encode(PITCH[:7]) + base64.b64encode(PITCH[7:]),
    "base64 with a footer": BASE64 + ENCODED + b"\n-- \nTo leave the list, write to us.\n",
    "base64 after a decoy": BASE64 + b"nothing to see here\n" + ENCODED,
    "base64 spaced like prose": BASE64 + b"! " + base64.encodebytes(PITCH * 3).replace(b"G", b" G"),
    "base64 after a decoy that fits": BASE64 + b"see you on Monday\n" + base64.encodebytes(PITCH + b"!!"),
    "base64 that is plain text": BASE64 + PITCH,
    "base64 with a decorated name": b'Content-Transfer-Encoding: "BASE64" (x) \n\n' + ENCODED,
    "broken quoted-printable": b"Content-Transfer-Encoding: quoted-printable\n\n=ZZ \xff "
    + PITCH.replace(b"ot", b"o= \nt"),
    "unknown encoding": b"Content-Transfer-Encoding: rot13\n\n" + PITCH,
    "unknown charset": b"Content-Type: text/plain; charset=no-such\n\n\xff " + PITCH,
    "false UTF-16": b"Content-Type: text/plain; charset=utf-16\n\n" + PITCH,
    "a charset that browsers blank out": b"Content-Type: text/plain; charset=iso-2022-kr\n\n\0" + PITCH,
    "false UTF-16 with a zero byte": b"Content-Type: text/plain; charset=utf-16\n\n\0" + PITCH,
    "false byte-order mark": b"\n\xff\xfe" + PITCH,
    "false EBCDIC": b"Content-Type: text/plain; charset=cp037\n\n\xe9 " + PITCH,
    "a codec that is no charset": b"Content-Type: text/plain; charset=zlib\n\n\xe9 " + PITCH,
    "real UTF-16": b"Content-Type: text/plain; charset=utf-16be\n"
    + BASE64
    + base64.b64encode(PITCH.decode().encode("utf-16-be")),
    "no boundary named": b"Content-Type: multipart/mixed\n\n" + PITCH,
    "boundary never used": b"Content-Type: multipart/mixed; boundary=x\n\n" + PITCH,
    "another boundary used": b"Content-Type: multipart/mixed; boundary=x\n\n--y\n" + BASE64 + ENCODED + b"--y--\n",
    "only a closing boundary": b"Content-Type: multipart/mixed; boundary=x\n\n" + PITCH + b"\n--x--\n",
    "no closing boundary": b"Content-Type: multipart/mixed; boundary=x\n\n--x\n\n" + PITCH,
    "a false closing boundary": multipart(b"mixed", b"\nHello\n--cut--not\n" + PITCH),
    "one boundary starts another": multipart(b"mixed", multipart(b"mixed", BASE64 + ENCODED, boundary=b"cut2")),
    "encoded multipart": b"Content-Type: multipart/mixed; boundary=x\n"
    + BASE64
    + base64.b64encode(b"--x\n\n%b\n--x--" % PITCH),
    "digest as a body": multipart(b"digest", b"\n" + PITCH),
    "digest of HTML": multipart(b"digest", HTML + PITCH),
    "part without headers": multipart(b"mixed", PITCH),
    "part that starts with a space": multipart(b"mixed", b" " + PITCH),
    "part that starts like a header": multipart(b"mixed", b"Offer: " + PITCH),
    "text as attachment": b"Content-Disposition: attachment\n\n" + PITCH,
    "HTML as attachment": multipart(b"mixed", b"\nHi", b"Content-Disposition: attachment\n" + HTML + PITCH),
    "HTML as a file": multipart(b"mixed", b"\nHi", b"Content-Type: application/x; name=a.HTM\n" + BASE64 + ENCODED),
    "text as binary": b"Content-Type: application/octet-stream\n\n" + PITCH,
    "type without subtype": b"Content-Type: nonsense\n\n" + PITCH,
    "text that starts like a GIF": b"\nGIF89a " + PITCH,
    "HTML behind a picture": b"Content-Type: text/html\n" + BASE64 + base64.b64encode(PICTURE + b"<p>" + PITCH),
    "empty HTML alternative": multipart(b"alternative", b"\n" + PITCH, HTML + b"<p>&nbsp;</p>"),
    "forwarded": b"Content-Type: message/rfc822\n" + BASE64 + base64.b64encode(HEAD + BASE64 + ENCODED),
    "stray line among the headers": b"stray line\n" + BASE64 + ENCODED,
    "lone CR among the headers": b"\rX: y\n" + BASE64 + ENCODED,
    "space before the colon": b"Content-Transfer-Encoding : base64\n\n" + ENCODED,
    "no empty line": PITCH,
    "false PGP armour": b"\n-----BEGIN PGP MESSAGE-----\n\n" + b"A" * 64 + b"\n" + PITCH,
    "signed S/MIME": b"Content-Type: application/pkcs7-mime\n"
    + BASE64
    + base64.b64encode(bytes.fromhex("308006092a864886f70d010702") + b"Content-Type: text/plain\r\n\r\n" + PITCH),
    "deep but allowed nesting": nested(limits.MAX_NESTING),
}


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
@pytest.mark.parametrize("name", DISGUISES)
def test_no_disguise_hides_the_text(name, line_end):
    read = parse_unguarded((HEAD + DISGUISES[name]).replace(b"\n", line_end))
    assert PITCH.decode() in read.text
    assert (read.subject, read.sender_address, read.scorable) == ("Hello", "pat@example.org", True)


def test_base64_after_a_decoy_is_not_also_left_in_the_text():
    read = parse(HEAD + BASE64 + b"see you on Monday\n" + ENCODED)
    assert read.text.split() == [*PITCH.decode().split(), "see", "you", "on", "Monday"]


def test_unencoded_text_without_spaces_is_not_taken_for_base64():
    assert parse(HEAD + BASE64 + "今日特价".encode()).text == "今日特价"


def test_a_broken_part_is_noted_and_costs_only_itself():
    read = parse(HEAD + multipart(b"mixed", BASE64 + b"?", b"\n" + PITCH, BASE64 + base64.b64encode(PICTURE)))
    assert (read.text, read.pictures, read.problems) == (PITCH.decode(), [PICTURE], ["a part's base64 is broken"])


def test_the_plain_twin_of_html_is_left_out_but_other_text_is_not():
    twins = multipart(b"alternative", b"\nharmless prose", HTML + PITCH, boundary=b"inner")
    assert parse(HEAD + multipart(b"mixed", twins, b"\nfooter")).text == PITCH.decode() + "\nfooter"


SCRIPTS = {
    "gb2312": "您好，我们公司有发票可以优惠代开，请来电",
    "big5": "您好，我們公司有優惠，請在這個時間來電",
    "shift_jis": "こんにちは、本日のセールのお知らせです。",
    "euc-jp": "こんにちは、本日のセールのお知らせです。",
    "iso-2022-jp": "こんにちは、本日のセールのお知らせです。",
    "euc-kr": "안녕하세요, 오늘의 할인 소식을 알려 드립니다",
    "koi8-r": "Здравствуйте, сегодня только для вас особые скидки",
    "windows-1251": "Здравствуйте, сегодня только для вас особые скидки",
    "windows-1256": "مرحبا، لقد ربحت الجائزة الكبرى اليوم",
    "windows-1252": "Grüße aus Köln, à bientôt: 5 €",
    "utf-8": "Grüße, 您好, مرحبا",
}


@pytest.mark.parametrize("charset", SCRIPTS)
def test_scripts_are_read(charset):
    text = SCRIPTS[charset]
    content_type = f"Content-Type: text/plain; charset={charset}\n\n"
    word = f"=?{charset}?B?{base64.b64encode(text.encode(charset)).decode()}?="
    read = parse(f"Subject: {word}\n{content_type}".encode() + text.encode(charset))
    assert (read.subject, read.text, read.problems) == (text, text, [])


def test_a_page_may_declare_its_own_charset():
    assert parse(HEAD + HTML + '<meta charset="koi8-r"><p>скидки'.encode("koi8-r")).text == "скидки"


@pytest.mark.parametrize("charset", sorted(SCRIPTS.keys() - {"iso-2022-jp"}))
def test_an_undeclared_charset_is_detected(charset):
    assert parse(HEAD + b"\n" + SCRIPTS[charset].encode(charset)).text == SCRIPTS[charset]


def test_letters_lost_to_a_wrong_charset_are_noted():
    read = parse(HEAD + "Content-Type: text/plain; charset=utf-8\n\nGrüße".encode("latin-1"))
    assert (read.text[:2], read.scorable, "charset" in read.problems[0]) == ("Gr", True, True)


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        (b"Win=?utf-8?q?ner?=!", "Winner!"),
        (b"=?utf-8?q?caf=C3?=\n =?utf-8?q?=A9?=", "café"),
        (b"=?bogus?b?V2lubmVy?=", "Winner"),
        ("Особые скидки".encode(), "Особые скидки"),
        ("Особые=?cp037?q?_deals?=".encode(), "Особые deals"),
        (b"=?utf-8?b?a?=", "=?utf-8?b?a?="),
        (b"two\n lines", "two lines"),
    ],
)
def test_subjects(written, shown):
    assert parse(b"Subject: %b\n\ntext" % written).subject == shown


@pytest.mark.parametrize(
    ("written", "name", "address"),
    [
        (b'"Smith, Pat" <Pat@Example.org>', "Smith, Pat", "pat@example.org"),
        (b"Your Bank, <thief@example.net>", "Your Bank", "thief@example.net"),
        (b'"Your Bank <thief@example.net>', "Your Bank", "thief@example.net"),
        (b"Your Bank: Alert <thief@example.net>", "Your Bank: Alert", "thief@example.net"),
        (b"Your Bank <thief@example.net", "Your Bank", "thief@example.net"),
        (b"help@bank.example <thief@example.net>", "help@bank.example", "thief@example.net"),
        (b"=?utf-8?q?Your_Bank_=3Cthief=40example.net=3E?=", "Your Bank", "thief@example.net"),
        (b"Your Bank <>", "Your Bank", ""),
    ],
)
def test_senders(written, name, address):
    read = parse(b"From: %b\n\ntext" % written)
    assert (read.sender_name, read.sender_address) == (name, address)


def test_pictures_are_found_wherever_they_are_and_whatever_they_claim():
    encoded = base64.b64encode(PICTURE)
    read = parse(
        HEAD
        + multipart(
            b"mixed",
            HTML + b'<img src="data:image/gif;base64,%b"><img src="https://example.org/a.png">' % encoded,
            HTML + b'<img src=" DATA:;base64,%b">' % encoded.replace(b"+", b"%2B"),
            b"Content-Type: application/pdf; name=a.pdf\n" + BASE64 + b"\n" * 1000 + encoded,
            b"Content-Type: message/rfc822\n\n" + letter("Inner", picture=PICTURE),
        )
    )
    assert (read.pictures, read.remote_pictures) == ([PICTURE] * 4, 1)
    assert read.attachment_names == ["a.pdf", "picture.png"]


ARMOUR = b"-----BEGIN PGP MESSAGE-----\n\n" + b"hQEM" * 16 + b"\n=abcd\n-----END PGP MESSAGE-----\n"


@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        (b"\n" + ARMOUR, "encrypted"),
        (
            multipart(
                b"encrypted",
                b"Content-Type: application/pgp-encrypted\n\nVersion: 1",
                b"Content-Type: application/x\n\n" + ARMOUR,
            ),
            "encrypted",
        ),
        (b"Content-Type: application/pkcs7-mime\n" + BASE64 + b"MIAGCSqGSIb3DQEHA6CA", "encrypted"),
        (nested(1500), "nested more than 50 deep"),
        (b"Content-Type: message/rfc822\n\n" * 1500, "nested more than 50 deep"),
        (multipart(b"mixed", *[b"\nx"] * 2001), "more than 2,000 parts"),
        (multipart(b"mixed", *[b"X-Filler: %b\n" % (b"x" * 900_000)] * 12), "headers of all parts"),
        (b"X-Filler: x\n" * 100_000 + b"\ntext", "headers are larger than 1 MB"),
    ],
    ids=["inline PGP", "PGP/MIME", "S/MIME", "nesting", "forwarding", "parts", "all headers", "headers"],
)
def test_what_cannot_be_scored_says_why(rest, cause):
    read = parse_unguarded(HEAD + rest)
    assert (read.scorable, read.subject) == (False, "Hello")
    assert cause in read.problems[0]


def test_past_the_limits_on_text_and_pictures_the_rest_is_scored():
    pictures = [BASE64 + base64.b64encode(PICTURE)] * (limits.MAX_PICTURES + 1)
    read = parse(HEAD + multipart(b"mixed", b"\n" + b"x" * (limits.MAX_TEXT_BYTES + 1), *pictures))
    assert (read.scorable, len(read.text), len(read.pictures)) == (True, limits.MAX_TEXT_BYTES, limits.MAX_PICTURES)
    assert read.problems == [
        "text after the first 5 MB was not read",
        "pictures after the first 200 were not looked at",
    ]


@pytest.mark.parametrize("raw", [b"", b"\r\n", b"\xd0\xcf\x11\xe0\xa1\xb1", b"\x89PNG but no more"])
def test_what_is_no_message_is_not_scored(raw):
    assert (parse(raw).scorable, len(parse(raw).problems)) == (False, 1)


def test_an_endless_field_is_cut_and_the_next_is_read():
    read = parse(b"To: " + b"a@example.org, " * 10_000 + b"\n" + HEAD + b"\ntext")
    assert (len(read.header("to")) < limits.MAX_FIELD_BYTES, read.subject) == (True, "Hello")


def test_an_unforeseen_fault_costs_one_verdict(monkeypatch):
    monkeypatch.setattr(message, "parse_unguarded", lambda raw: 1 / 0)
    assert not parse(HEAD).scorable


def test_the_fingerprint_ignores_storage_but_not_content():
    raw = HEAD + b"\nFrom Monday on\n"
    stored = b"X-Spam-Flag: YES\r\n" + raw.replace(b"\nFrom ", b"\n>From ").replace(b"\n", b"\r\n")
    assert parse(stored).fingerprint == parse(raw).fingerprint != parse(raw + b"more").fingerprint


@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(
    st.sampled_from(list(DISGUISES.values())),
    st.lists(
        st.tuples(
            st.integers(0, 300), st.integers(0, 20), st.binary(max_size=8) | st.sampled_from(list(DISGUISES.values()))
        )
    ),
)
def test_no_mutation_makes_the_parser_raise(seed, edits):
    raw = bytearray(HEAD + seed)
    for at, length, replacement in edits:
        raw[at : at + length] = replacement
    read = parse_unguarded(bytes(raw))
    assert len(read.fingerprint) == 32
    assert read.scorable or read.problems
