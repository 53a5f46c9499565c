"""Other projects' test mail, and what those projects expect of it."""

import json
import re

import pytest

from mailguard.message import parse_unguarded
from mailguard.mime.content import ENCRYPTED
from mailguard.sources.discovery import discover

# Their parts typed image/* hold placeholder text, or a GIF with a wrong signature.
NO_REAL_PICTURE = {"rfc/000", "rfc/002", "rfc/007", "thirdparty/013"}


def parts_of(expected):
    for part in expected["parts"]:
        yield part
        if isinstance(part["body"], dict) and "Message" in part["body"]:
            yield from parts_of(part["body"]["Message"])


def values(part, name):
    return [header["value"] for header in part["headers"] if header["name"] == name and header["value"] != "Empty"]


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_subjects_and_pictures_agree_with_mail_parser(data, line_end):
    paths = sorted((data / "formats/mail-parser").glob("*/*.eml"))
    assert len(paths) == 30
    for path in paths:
        expected = json.loads(path.with_suffix(".json").read_bytes())
        read = parse_unguarded(re.sub(rb"\r?\n", line_end, path.read_bytes()))
        subjects = [value["Text"] for value in values(expected["parts"][0], "subject")]
        types = [
            value["ContentType"]["c_type"] for part in parts_of(expected) for value in values(part, "content_type")
        ]
        pictures = 0 if f"{path.parent.name}/{path.stem}" in NO_REAL_PICTURE else types.count("image")
        assert (read.subject, len(read.pictures)) == ("".join(subjects[:1]), pictures), path


@pytest.mark.parametrize("name", ["content-length", "issue1189"])
def test_counts_subjects_and_pictures_agree_with_mimekit(data, name):
    folder = data / "formats/mimekit/mbox"
    summaries = re.split("(?m)^From ", (folder / f"{name}-summary.txt").read_text(errors="replace"))[1:]
    expected = [
        ("".join(re.findall("Subject: (.*)", summary)), len(re.findall("image/(?!tiff)", summary)))
        for summary in summaries
    ]
    messages = [parse_unguarded(mail.raw) for mail in discover([folder / f"{name}.mbox.txt"]).read()]
    assert [(message.subject, len(message.pictures)) for message in messages] == expected


def test_a_partial_emlx_reads_as_its_converted_copy(data):
    folder = data / "formats/partial-emlx-converter"
    [mail] = discover([folder / "input/Messages/114892.partial.emlx"]).read()
    expected = parse_unguarded((folder / "expected_results/114892.eml").read_bytes())
    assert parse_unguarded(mail.raw).fingerprint == expected.fingerprint


def test_all_test_mail_is_scorable_unless_encrypted(data):
    inventory = discover([data / "formats", data / "mail/automated", data / "mail/spamassassin", data / "mail/today"])
    messages = (parse_unguarded(mail.raw) for mail in inventory.read())
    assert {tuple(message.problems) for message in messages if not message.scorable} <= {
        (ENCRYPTED,),
        ("a multipart body lacks its boundary", ENCRYPTED),
    }
