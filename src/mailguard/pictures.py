"""Picture bytes -> the frames that a mail client would show."""

import io
import math
import re
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module

from PIL import Image, ImageFile

from mailguard.limits import (
    MAX_ANIMATION_PIXELS,
    MAX_BITMAP_PIXELS,
    MAX_FRAMES,
    MAX_JPEG_PIXELS,
    MAX_PICTURE_BYTES,
    MAX_WEBP_PIXELS,
)

FRAMES_SCORED = 3
# Tracking pixels, rules and icons: no message fits into less than this.
MIN_SHORT_SIDE = 24
MIN_LONG_SIDE = 100
# Each group is named for the one Pillow plug-in that may read such a file.
_START = re.compile(
    rb"(?P<Jpeg>\xff\xd8\xff)|(?P<Png>\x89PNG)|(?P<Gif>GIF8[79]a)|(?P<WebP>RIFF....WEBP)"
    rb"|(?P<Bmp>BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0)",
    re.DOTALL,
)
_JPEG_SCAN = b"\xff\xda"
_ORIENTATION = 0x0112
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
# Larger bitmaps are shrunk strip by strip, which spares three full-size copies.
_WHOLE_PIXELS = 8_000_000
_STRIP_PIXELS = 1_000_000
# Pillow enlarges a GIF's canvas to fit a later frame, which `inspect` cannot see and so cannot charge for.
_MOST_GROWTH = 2
# Pillow has one pixel limit for all threads, and ours differs by kind of picture.
_PIXEL_LIMIT = threading.RLock()

ImageFile.LOAD_TRUNCATED_IMAGES = True
# Set once, because catch_warnings is not safe among threads.
warnings.filterwarnings("ignore", module=r"PIL\.")


class PictureError(Exception):
    """A picture cannot be decoded; the message says why."""


def is_picture(data: bytes) -> bool:
    """Whether `data` starts as a JPEG, PNG, GIF, WebP or BMP file does."""
    return _START.match(data) is not None


def inspect(data: bytes) -> tuple[int, str]:
    """Without decoding: what scoring would cost, in pixels, and what is wrong with the picture, if anything."""
    try:
        with _opened(data) as (picture, cost):
            if _is_tiny(picture):
                return 0, ""
            if _is_cut_off(picture, data):
                return cost * _frames_read(picture), "a picture is cut off"
            if (read := _frames_read(picture)) < getattr(picture, "n_frames", 1):
                return cost * read, f"an animation was read only up to frame {read:,}"
            return cost * read, ""
    except PictureError as error:
        return 0, str(error)


def frames(data: bytes, side: int) -> list[Image.Image]:
    """Decode into RGB frames, scaled to `side` x `side`. A picture too small to matter has none."""
    with _opened(data) as (picture, _):
        if _is_tiny(picture):
            return []
        picture.draft("RGB", (2 * side, 2 * side))
        return _frames(picture, (side, side))


def frames_in_shape(data: bytes, most_pixels: int) -> list[Image.Image]:
    """As `frames`, but in the picture's own proportions, and reduced only if it has more pixels than that."""
    with _opened(data) as (picture, _):
        if _is_tiny(picture):
            return []
        factor = min((most_pixels / (picture.width * picture.height)) ** 0.5, 1)
        size = (math.ceil(picture.width * factor), math.ceil(picture.height * factor))
        picture.draft("RGB", size)
        return _frames(picture, size)


def scale(picture: Image.Image, side: int) -> Image.Image:
    return _resized(picture, (side, side))


@contextmanager
def _opened(data: bytes) -> Iterator[tuple[ImageFile.ImageFile, int]]:
    """The picture, not yet decoded, and the cost of a frame. Whatever goes wrong becomes a PictureError."""
    start = _START.match(data)
    if not start:
        raise PictureError("a picture is not a JPEG, PNG, GIF, WebP or BMP file")
    if len(data) > MAX_PICTURE_BYTES:
        raise PictureError(f"a picture is larger than {MAX_PICTURE_BYTES // 10**6} MB")
    kind = start.lastgroup
    if kind == "WebP":  # libwebp refuses a cut-off file, of which browsers show the top
        data = data.ljust(min(_webp_size(data), 20 * len(data), MAX_PICTURE_BYTES), b"\0")
    most = MAX_JPEG_PIXELS if kind == "Jpeg" else MAX_BITMAP_PIXELS
    try:
        reader = getattr(import_module(f"PIL.{kind}ImagePlugin"), f"{kind}ImageFile")
        with ExitStack() as held:
            with _PIXEL_LIMIT:
                Image.MAX_IMAGE_PIXELS = most // 2  # Pillow raises at twice this
                if kind == "Gif":  # any later frame may outgrow the canvas
                    held.enter_context(_PIXEL_LIMIT)
                picture = held.enter_context(reader(io.BytesIO(data)))
            yield picture, _checked_cost(picture, data)
    except PictureError:
        raise
    except Image.DecompressionBombError as error:
        raise _too_large(most) from error
    except Exception as error:  # Pillow's decoders raise many unrelated types on damaged files
        raise PictureError("a picture is damaged") from error


def _checked_cost(picture: ImageFile.ImageFile, data: bytes) -> int:
    pixels, most, passes = picture.width * picture.height, MAX_BITMAP_PIXELS, 1
    if picture.format == "JPEG":
        first_scan = _position(picture)
        one_colour_a_scan = picture.mode != "L" and data.startswith(_JPEG_SCAN, first_scan - 10)
        if not picture.info.get("progressive") and not one_colour_a_scan:
            if pixels > MAX_JPEG_PIXELS:
                raise _too_large(MAX_JPEG_PIXELS)
            return pixels // 8 + 1  # decoded at an eighth of its width, and never held whole
        passes += data.count(_JPEG_SCAN, first_scan) // 50  # real files have about ten scans
    elif picture.format == "WEBP":
        most = MAX_WEBP_PIXELS
    elif picture.format == "BMP" and picture.tile[0].codec_name == "bmp_rle":
        passes = 10  # Pillow decodes these in Python
    if pixels * passes > most:
        raise _too_large(most) if pixels > most else PictureError("a picture would take too long to decode")
    return pixels * passes


def _too_large(most: int) -> PictureError:
    return PictureError(f"a picture has more than {most // 10**6} megapixels")


def _position(picture: ImageFile.ImageFile) -> int:
    return picture.fp.tell() if picture.fp else 0


def _webp_size(data: bytes) -> int:
    return int.from_bytes(data[4:8], "little") + 8


def _is_tiny(picture: Image.Image) -> bool:
    return min(picture.size) < MIN_SHORT_SIDE or max(picture.size) < MIN_LONG_SIDE


def _is_cut_off(picture: ImageFile.ImageFile, data: bytes) -> bool:
    match picture.format:
        case "JPEG":
            return data.rfind(b"\xff\xd9", _position(picture)) < 0
        case "PNG":
            return data.rfind(b"IEND") < 0
        case "GIF":
            return b"\0;" not in data[-64:]
        case "WEBP":
            return len(data) < _webp_size(data)
    return len(data) < int.from_bytes(data[2:6], "little")


def _frames_read(picture: Image.Image) -> int:
    """Frames build on each other, so the late ones of a long animation are out of reach."""
    affordable = max(min(MAX_FRAMES, MAX_ANIMATION_PIXELS // (picture.width * picture.height)), 1)
    try:
        return min(getattr(picture, "n_frames", 1), affordable)
    except Exception:  # a later frame is damaged; those before it are still shown
        return affordable


def _frames(picture: Image.Image, size: tuple[int, int]) -> list[Image.Image]:
    count = _frames_read(picture)
    return [_shown(picture, size)] if count == 1 else _animation(picture, count, size)


def _animation(picture: Image.Image, count: int, size: tuple[int, int]) -> list[Image.Image]:
    """The first, middle and last frames. Spam puts its text between decoys, so also the one that stays longest.

    Of frames that stay equally long, that is the one with most detail.
    """
    spaced = {(count - 1) * step // (FRAMES_SCORED - 1) for step in range(FRAMES_SCORED)}
    shown: dict[int, Image.Image] = {}
    best, best_index = (-1.0, 0.0), 0
    most_pixels = _MOST_GROWTH * picture.width * picture.height
    try:
        for index in range(count):
            picture.seek(index)
            if picture.width * picture.height > most_pixels:
                break
            picture.load()
            weight = (float(picture.info.get("duration") or 0), picture.convert("L").entropy())
            if index in spaced or weight > best:
                shown[index] = _shown(picture, size)
            if weight > best:
                if best_index not in spaced:
                    del shown[best_index]
                best, best_index = weight, index
    except Exception:
        if not shown:
            raise
    return list(shown.values())


def _shown(picture: Image.Image, size: tuple[int, int]) -> Image.Image:
    picture.load()
    turn = None
    with suppress(Exception):  # clients ignore broken EXIF data
        turn = _TURNS.get(picture.getexif().get(_ORIENTATION, 1))
    flat = _on_white(picture) if picture.width * picture.height <= _WHOLE_PIXELS else _shrunk(picture, size)
    scaled = _resized(flat, size)
    return scaled if turn is None else scaled.transpose(turn)


def _resized(picture: Image.Image, size: tuple[int, int]) -> Image.Image:
    return picture.resize(size, Image.Resampling.BILINEAR, reducing_gap=3)


def _shrunk(picture: Image.Image, size: tuple[int, int]) -> Image.Image:
    across, down = (max(length // (4 * side), 1) for length, side in zip(picture.size, size, strict=True))
    small = Image.new("RGB", (-(-picture.width // across), -(-picture.height // down)))
    rows = down * max(_STRIP_PIXELS // (picture.width * down), 1)
    for top in range(0, picture.height, rows):
        strip = picture.crop((0, top, picture.width, min(top + rows, picture.height)))
        small.paste(_on_white(strip).reduce((across, down)), (0, top // down))
    return small


def _on_white(picture: Image.Image) -> Image.Image:
    if picture.mode == "I;16":  # convert() would clip 16-bit grey to white
        return picture.point(lambda value: value / 257).convert("RGB")
    if not picture.has_transparency_data:
        return picture.convert("RGB")
    page = Image.new("RGBA", picture.size, "white")
    return Image.alpha_composite(page, picture.convert("RGBA")).convert("RGB")
