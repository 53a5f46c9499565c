"""Copy a Chavda set with its ham saved as its spam was, so that JPEG artefacts no longer give the label away."""

import shutil
from pathlib import Path

import typer
from PIL import Image


def main(source: Path, copy: Path) -> None:
    shutil.copytree(source / "spam", copy / "spam")
    (copy / "ham").mkdir()
    for path in (source / "ham").iterdir():
        with Image.open(path) as picture:
            picture.convert("RGB").save(copy / "ham" / path.name, "JPEG", quality=95, subsampling="4:2:0")


if __name__ == "__main__":
    typer.run(main)
