import io
import os
import signal
import textwrap
from dataclasses import replace
from email.message import EmailMessage

import pytest
from matplotlib.figure import Figure
from PIL import Image, ImageDraw, ImageFont

from mailguard.bundle import SHIPPED, load_bundle
from mailguard.fusion import Calibration
from mailguard.message import Message, parse
from mailguard.reading import reader
from mailguard.scanner import Scanner
from mailguard.training.shipped.drawn_pictures import qr_code
from sample_mail import letter, rows, write_mbox

SCAM = (
    "Dear beneficiary, your inheritance fund of 10.5 million dollars has been approved for payment. To claim your "
    "money send your full name, bank account and the transfer fee immediately. This is 100% risk free and confidential."
)
NOTES = (
    "Notes from Tuesday: we agreed to move the review to next week, since the build is still failing on the old "
    "compiler. Kim will send a patch, and I will update the agenda for our meeting. Thanks for the comments."
)


def pictured(text, kind="PNG", code=None, top=20):
    picture = Image.new("RGB", (640, top + 400), "white")
    ImageDraw.Draw(picture).text((20, top), textwrap.fill(text, 60), "black", ImageFont.load_default(19), spacing=9)
    if code:
        picture.paste(qr_code(code), (20, top + 180))
    picture.save(stored := io.BytesIO(), kind)
    return stored.getvalue()


def typeset(text):
    page = Figure()
    page.text(0.05, 0.5, textwrap.fill(text, 70))
    page.savefig(stored := io.BytesIO(), format="pdf")
    return stored.getvalue()


def with_pdf(pdf, text="See the attachment."):
    message = EmailMessage()
    message["From"], message["Subject"] = "pat@example.org", "Document"
    message.set_content(text)
    message.add_attachment(pdf, "application", "octet-stream", filename="a.pdf")
    return message.as_bytes()


@pytest.fixture(scope="module")
def scanner():
    return Scanner(load_bundle(SHIPPED))


@pytest.mark.parametrize(
    "wrap",
    [
        lambda text: letter("", picture=pictured(text)),
        lambda text: with_pdf(typeset(text)),
        lambda text: with_pdf(pictured(text, "PDF")),
    ],
    ids=["picture", "text layer", "scanned page"],
)
def test_only_the_words_tell_a_scam_from_a_screenshot(scanner, wrap):
    scam, notes = scanner.judge([parse(wrap(SCAM)), parse(wrap(NOTES))])
    assert "inheritance fund" in scam.reading.text
    assert (scam.verdict, notes.verdict) == ("spam", "ham")


def test_a_picture_that_only_looks_like_spam_is_unsure():
    shipped = load_bundle(SHIPPED)
    suspicious = replace(shipped.parts["cnn-cbam-svm"], calibration=Calibration(slope=0, intercept=7))
    scanner = Scanner(replace(shipped, parts={**shipped.parts, "cnn-cbam-svm": suspicious}))
    found = scanner.judge([Message(pictures=[pictured(text)]) for text in ("Minutes of the meeting", SCAM, "")])
    assert [(one.verdict, one.spared) for one in found] == [("unsure", True), ("spam", False), ("spam", False)]


@pytest.mark.parametrize("top", [215, 240])
def test_a_line_on_the_edge_of_a_strip_is_read_once(top):
    assert reader.read(Message(pictures=[pictured(NOTES, top=top)])).text.split() == NOTES.split()


def test_a_qr_link_reaches_sender_and_explain(mailguard):
    raw = letter("", picture=pictured("Scan to keep your mailbox", code="https://login-check.github.io/a"))
    out = mailguard("explain", "-", stdin=raw).stdout
    for expected in ("Scan to keep your mailbox", "https://login-check.github.io/a", "shared hosts"):
        assert expected in out


def test_a_long_letter_or_a_settled_verdict_is_not_read(scanner):
    long = letter(NOTES * 2, picture=pictured(SCAM))
    settled = letter(SCAM, sender="Claims Office! <x@gmail.com>", picture=pictured(NOTES))
    assert [one.reading for one in scanner.judge([parse(long), parse(settled)])] == [None, None]
    assert not parse(with_pdf(typeset(SCAM), NOTES * 2)).pdfs


def test_bad_pdfs_are_problems_and_the_scan_goes_on(mailguard, tmp_path):
    sound = pictured(NOTES, "PDF")
    lock = b"/Encrypt <</Filter /Standard /V 1 /R 2 /P -4 /O <%b> /U <%b>>> /Root" % (b"ab" * 32, b"cd" * 32)
    pdfs = [sound[:300], sound.replace(b"/Root", lock), typeset(SCAM)]
    found = rows(mailguard("scan", write_mbox(tmp_path / "mbox", map(with_pdf, pdfs)), "--json"))
    assert [row["problems"] for row in found] == [["a PDF is damaged"], ["a PDF is encrypted"], []]
    assert found[2]["verdict"] == "spam"


def test_an_enormous_pdf_is_a_problem(monkeypatch):
    monkeypatch.setattr("mailguard.limits.MAX_PDF_BYTES", 1_000_000)
    message = parse(with_pdf(typeset(SCAM) + bytes(1_000_000)))
    assert (list(message.pdfs), message.problems) == ([], ["a PDF is larger than 1 MB"])


def test_a_reader_that_dies_costs_one_reading(monkeypatch):
    message, start = Message(pdfs=[typeset(NOTES)]), reader._idle_process

    def out_of_time():
        os.kill((process := start()).pid, signal.SIGALRM)
        return process

    with monkeypatch.context() as patch:
        patch.setattr(reader, "_idle_process", out_of_time)
        assert "could not be read" in reader.read(message).problems[0]
    assert "Tuesday" in reader.read(message).text
