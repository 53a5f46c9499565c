"""PDFs and pictures -> their words and QR links."""

from collections.abc import Sequence
from contextlib import suppress

import zxingcpp
from PIL import Image

from mailguard.pictures import PictureError, frames_in_shape
from mailguard.reading.reader import Reading

# Recognising costs about a millisecond a character, and the verdict seldom changes after this many.
ENOUGH_CHARACTERS = 500
# A page of A4 at 140 dpi.
PAGE_PIXELS = 2_000_000
# Anything smaller is a logo or a thumbnail, and holds no letter.
LEAST_PIXELS_FOR_WORDS = 25_000
_TEXT_LAYER_CHARACTERS = 3000
_MOST_LINKS = 10
_QR_CODES = zxingcpp.BarcodeFormats(zxingcpp.BarcodeFormat.QRCode)


def read_files(pdfs: Sequence[bytes], pictures: Sequence[bytes]) -> Reading:
    reading = Reading()
    for pdf in pdfs:
        _read_pdf(pdf, reading)
    for picture in pictures:
        with suppress(PictureError):  # the parser has noted it
            for frame in frames_in_shape(picture, PAGE_PIXELS):
                _read_page(frame, reading)
    return Reading(reading.text.strip(), list(dict.fromkeys(reading.links))[:_MOST_LINKS], reading.problems)


def _read_pdf(pdf: bytes, reading: Reading) -> None:
    import pypdfium2

    try:
        with pypdfium2.PdfDocument(pdf) as document:
            page = document[0]
            layer = page.get_textpage().get_text_bounded()[:_TEXT_LAYER_CHARACTERS].strip()
            width, height = page.get_size()
            shown = page.render(scale=(PAGE_PIXELS / (width * height)) ** 0.5).to_pil().convert("RGB")
    except pypdfium2.PdfiumError as error:
        locked = error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY)
        reading.problems.append("a PDF is encrypted" if locked else "a PDF is damaged")
        return
    _read_page(shown, reading, layer)


def _read_page(page: Image.Image, reading: Reading, text: str = "") -> None:
    codes = (code.text.strip() for code in zxingcpp.read_barcodes(page, formats=_QR_CODES))
    reading.links += (code for code in codes if code.lower().startswith(("http://", "https://")))
    wanted = ENOUGH_CHARACTERS - len(reading.text)
    if not text and wanted > 0 and page.width * page.height >= LEAST_PIXELS_FOR_WORDS:
        from mailguard.reading.ocr import recognise

        text = recognise(page, wanted)
    if text not in reading.text:  # frames of an animation repeat each other
        reading.text += f"{text}\n"
