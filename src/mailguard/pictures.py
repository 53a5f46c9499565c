"""Picture bytes -> the frames that a mail client would show."""

import io
import re
import warnings

from PIL import Image, ImageFile, ImageOps

FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "BMP")
MAX_PIXELS = 250_000_000
MAX_MESSAGE_PIXELS = 1_000_000_000
FRAMES_SCORED = 3
# Tracking pixels, rules and icons: no message fits into less than this.
MIN_SHORT_SIDE = 24
MIN_LONG_SIDE = 100
_PICTURE_START = re.compile(rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|RIFF....WEBP|BM....\0\0\0\0", re.DOTALL)

ImageFile.LOAD_TRUNCATED_IMAGES = True
Image.MAX_IMAGE_PIXELS = None  # MAX_PIXELS is checked instead, before decoding


class PictureError(Exception):
    """A picture cannot be decoded; the message says why."""


def is_picture(data: bytes) -> bool:
    """Whether `data` starts as a JPEG, PNG, GIF, WebP or BMP file does."""
    return _PICTURE_START.match(data) is not None


def inspect(data: bytes) -> tuple[int, str]:
    """Without decoding: how many pixels scoring would decode, and what is wrong with the picture, if anything."""
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(data), formats=FORMATS) as picture:
            pixels = picture.width * picture.height
    except Exception:  # Pillow's decoders raise many unrelated types on damaged files
        return 0, "a picture is damaged"
    return (0, f"a picture has more than {MAX_PIXELS // 10**6} megapixels") if pixels > MAX_PIXELS else (pixels, "")


def frames(data: bytes, side: int) -> list[Image.Image]:
    """Decode into RGB frames, scaled to `side` x `side`. A picture too small to matter has none."""
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(data), formats=FORMATS) as picture:
            if min(picture.size) < MIN_SHORT_SIDE or max(picture.size) < MIN_LONG_SIDE:
                return []
            if picture.width * picture.height > MAX_PIXELS:
                raise PictureError(f"a picture has more than {MAX_PIXELS // 10**6} megapixels")
            picture.draft("RGB", (2 * side, 2 * side))
            last = getattr(picture, "n_frames", 1) - 1
            shown = []
            for index in sorted({last * step // (FRAMES_SCORED - 1) for step in range(FRAMES_SCORED)}):
                picture.seek(index)
                shown.append(scale(_on_white(ImageOps.exif_transpose(picture)), side))
            return shown
    except PictureError:
        raise
    except Exception as error:  # Pillow's decoders raise many unrelated types on damaged files
        raise PictureError("a picture is damaged") from error


def scale(picture: Image.Image, side: int) -> Image.Image:
    return picture.resize((side, side), Image.Resampling.BILINEAR, reducing_gap=3)


def _on_white(picture: Image.Image) -> Image.Image:
    if not picture.has_transparency_data:
        return picture.convert("RGB")
    page = Image.new("RGBA", picture.size, "white")
    return Image.alpha_composite(page, picture.convert("RGBA")).convert("RGB")
