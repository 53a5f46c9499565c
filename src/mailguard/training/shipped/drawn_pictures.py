"""Legitimate pictures that are full of text, drawn by program: the public sets have almost only spam like that."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

import matplotlib
import numpy as np
import zxingcpp
from PIL import Image, ImageColor, ImageDraw, ImageFont

# These come with Matplotlib, so every machine draws the same pictures.
_FONTS = Path(matplotlib.get_data_path(), "fonts/ttf")
_BODY_FONTS = ("DejaVuSans", "DejaVuSerif", "DejaVuSansMono", "STIXGeneral", "cmss10")
_HEAD_FONTS = ("DejaVuSans-Bold", "DejaVuSans", "DejaVuSans-BoldOblique", "STIXGeneralBol", "cmss10")


def page(text: str, random: np.random.Generator) -> Image.Image:
    """A screenshot of a letter."""
    width, size = int(random.integers(500, 1100)), int(random.integers(13, 26))
    paper, ink = ("#202124", "#e8eaed") if random.random() < 0.12 else (_grey(243, 255, random), _grey(0, 70, random))
    margin, top = int(random.integers(10, 50)), int(random.choice([0, 70]))
    lines = _wrapped(text, int((width - 2 * margin) / size / 0.55))
    step = int(size * random.uniform(1.25, 1.7))
    picture = Image.new("RGB", (width, top + 2 * margin + step * len(lines) + int(random.integers(200))), paper)
    pen, font = ImageDraw.Draw(picture), _font(_BODY_FONTS, size, random)
    pen.rectangle((0, -1, width, top - 1), _strong_colour(random))
    for number, line in enumerate(lines):
        pen.text((margin, top + margin + number * step), line, ink, font)
    return picture


def poster(text: str, photos: Sequence[Image.Image], random: np.random.Generator) -> Image.Image:
    """A flyer, slide or banner: bands of a house colour and of white, with headlines, photos and a QR code."""
    width, colour = int(random.integers(500, 900)), _strong_colour(random)
    words, bands = text.split(), []
    for _ in range(int(random.integers(1, 7))):
        kind = random.random()
        if kind < 0.15:
            photo = photos[int(random.integers(len(photos)))]
            bands.append(photo.resize((width, int(random.integers(120, 400)))))
            continue
        size = int(random.choice([20, 26, 32, 44, 60, 90]))
        start = int(random.integers(max(len(words) - 10, 1)))
        left = 180 if kind > 0.85 else 0
        lines = _wrapped(" ".join(words[start:]), max(int((width - left) / size / 0.65), 4))
        lines = lines[: int(random.integers(1, 2 + 120 // size))]
        paper, ink = (colour, "white") if random.random() < 0.6 else ("white", random.choice([colour, "black"]))
        band = Image.new("RGB", (width, max(int(size * 1.3 * len(lines) + random.integers(20, 100)), left)), paper)
        middle, font = ((width + left) / 2, band.height / 2), _font(_HEAD_FONTS, size, random)
        ImageDraw.Draw(band).text(middle, "\n".join(lines), ink, font, "mm", align=random.choice(["left", "center"]))
        if left:
            band.paste(qr_code(text[:40]).resize((left - 20, left - 20)), (20, 10))
        bands.append(band)
    return Image.fromarray(np.vstack([np.asarray(band) for band in bands]))


def qr_code(content: str) -> Image.Image:
    code = zxingcpp.create_barcode(content, zxingcpp.BarcodeFormat.QRCode)
    return Image.fromarray(np.asarray(code.to_image(scale=5)))


def _wrapped(text: str, columns: int) -> list[str]:
    return [line for paragraph in text.splitlines() for line in textwrap.wrap(paragraph, columns)]


def _font(names: Sequence[str], size: int, random: np.random.Generator) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(_FONTS / f"{random.choice(names)}.ttf", size)


def _grey(darkest: int, lightest: int, random: np.random.Generator) -> str:
    return "#" + f"{random.integers(darkest, lightest + 1):02x}" * 3


def _strong_colour(random: np.random.Generator) -> str:
    shade = ImageColor.getrgb(f"hsv({random.integers(360)},{random.integers(60, 101)}%,{random.integers(30, 95)}%)")
    return "#" + bytes(shade).hex()
