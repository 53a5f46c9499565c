import io
import struct
import sys
import zlib
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image, ImageOps

from mailguard.message import parse
from mailguard.pictures import PictureError, frames, inspect
from sample_mail import drawing, letter

OFFER = Image.open(io.BytesIO(drawing(True, 1))).convert("RGB")
FORMATS = ["JPEG", "PNG", "GIF", "WEBP", "BMP"]


def saved(picture, kind, **options):
    stored = io.BytesIO()
    picture.save(stored, kind, **options)
    return stored.getvalue()


def shows(data, expected=OFFER):
    wanted = np.asarray(expected.convert("L").resize((64, 64), Image.Resampling.BILINEAR), float)
    return any(np.abs(np.asarray(frame.convert("L")) - wanted).mean() < 6 for frame in frames(data, 64))


def png_claiming(width, height):
    data = saved(OFFER, "PNG")
    header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


def jpeg_claiming(width, height, *, progressive=False):
    data = saved(OFFER, "JPEG", progressive=progressive)
    at = data.index(b"\xff\xc2" if progressive else b"\xff\xc0") + 5
    return data[:at] + struct.pack(">HH", height, width) + data[at + 4 :]


@pytest.mark.parametrize("kind", FORMATS)
def test_each_format_is_read_whatever_type_it_claims(kind):
    read = parse(letter("Look", picture=saved(OFFER, kind, quality=95)))
    assert not read.problems
    assert shows(read.pictures[0])


@pytest.mark.parametrize("kind", ["TIFF", "EPS", "PCX", "ICO"])
def test_no_other_decoder_runs(kind):
    with pytest.raises(PictureError, match="not a JPEG"):
        frames(saved(OFFER, kind), 64)
    read = parse(letter("Look", picture=saved(OFFER, kind)))
    assert (read.pictures, len(read.problems)) == ([], 1)


@pytest.mark.parametrize("kind", FORMATS)
def test_a_cut_off_picture_is_noted_and_still_scored(kind):
    data = saved(OFFER, kind)
    read = parse(letter("Look", picture=data[: len(data) * 3 // 4]))
    assert (read.text, read.problems) == ("Look", ["a picture is cut off"])
    assert len(frames(read.pictures[0], 64)) == 1


@pytest.mark.parametrize("size", [(160, 120), (4000, 3000)])
def test_transparency_is_shown_on_white(size):
    ink = Image.new("RGBA", size, "black")
    ink.putalpha(ImageOps.invert(OFFER.convert("L")).resize(size))
    assert shows(saved(ink, "PNG", compress_level=1), OFFER.convert("L"))


def test_sixteen_bit_grey_is_not_clipped_to_white():
    grey = OFFER.convert("L")
    assert shows(saved(Image.fromarray(np.asarray(grey).astype(np.uint16) * 257), "PNG"), grey)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_rotation_is_applied(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    data = saved(OFFER, "JPEG", exif=exif, quality=95)
    assert shows(data, ImageOps.exif_transpose(Image.open(io.BytesIO(data))))


def test_broken_exif_does_not_cost_the_picture():
    assert shows(saved(OFFER, "PNG", exif=b"Exif\0\0nonsense"))


@pytest.mark.parametrize("kind", ["GIF", "PNG", "WEBP"])
@pytest.mark.parametrize("position", [1, 5, 7])
def test_text_on_any_frame_of_an_animation_is_seen(kind, position):
    film = [Image.new("RGB", OFFER.size, (0, 30 * number, 0)) for number in range(8)]
    film[position] = OFFER
    assert shows(saved(film[0], kind, save_all=True, append_images=film[1:], duration=100, lossless=True))


def test_a_gif_frame_that_far_outgrows_its_canvas_is_not_decoded():
    huge_frame = b"," + struct.pack("<4H", 0, 0, 7000, 7000) + b"\0\2\2\x44\1\0;"
    data = saved(OFFER, "GIF")[:-1] + huge_frame
    assert (len(frames(data, 64)), shows(data)) == (1, True)


def test_tracking_pixels_are_not_scored():
    assert frames(saved(Image.new("RGB", (1, 1)), "GIF"), 64) == []


def test_a_flood_of_icons_does_not_crowd_out_a_picture():
    icon, offer = (b64encode(saved(picture, "PNG")) for picture in (OFFER.resize((9, 9)), OFFER))
    page = "".join(f'<img src="data:image/png;base64,{data.decode()}">' for data in [icon] * 300 + [offer])
    assert shows(parse(letter(page, html=True)).pictures[-1])


def test_a_200_megapixel_photo_is_within_the_limit():
    assert inspect(jpeg_claiming(16_320, 12_240))[1] == ""


def test_each_kind_keeps_its_limit_among_threads():
    pictures = [jpeg_claiming(16_320, 12_240), png_claiming(10_000, 10_000)]
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(4) as threads:
            answers = list(threads.map(inspect, pictures * 3000))
    finally:
        sys.setswitchinterval(interval)
    assert set(answers[::2]) == {inspect(pictures[0])}
    assert set(answers[1::2]) == {(0, "a picture has more than 64 megapixels")}


@pytest.mark.parametrize(
    ("data", "problem"),
    [
        (png_claiming(30_000, 30_000), "a picture has more than 64 megapixels"),
        (jpeg_claiming(30_000, 30_000), "a picture has more than 250 megapixels"),
        (jpeg_claiming(10_000, 10_000, progressive=True), "a picture has more than 64 megapixels"),
        (saved(OFFER, "PNG")[:20], "a picture is damaged"),
    ],
    ids=["PNG", "JPEG", "progressive JPEG", "damaged"],
)
def test_a_picture_that_cannot_be_decoded_is_noted(data, problem):
    read = parse(letter("Look", picture=data))
    assert (read.text, read.problems, read.scorable) == ("Look", [problem], True)
    with pytest.raises(PictureError, match=problem):
        frames(data, 64)
