"""A picture -> the text in it, by RapidOCR."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import onnxruntime
import rapidocr
from PIL import Image

# Lines are found strip by strip, on a copy at most this wide. That bounds memory, and the top is often enough.
_FINDING_WIDTH, _STRIP_HEIGHT = 896, 256
_MOST_STRIPS = 6
_MOST_LINES = 60
_LEAST_CONFIDENCE = 0.7
# The network takes lines 48 pixels high and costs by their length. Squeezed lines lose doubled letters.
_LINE_HEIGHT, _LONGEST_LINE = 48, 1600

# Named outright: for a model that it does not find, RapidOCR would go to the network.
_MODELS = Path(rapidocr.__file__).parent / "models"
onnxruntime.disable_telemetry_events()
_engine: Any = rapidocr.RapidOCR(
    params={
        "Det.model_path": str(_MODELS / "PP-OCRv6_det_small.onnx"),
        "Rec.model_path": str(_MODELS / "PP-OCRv6_rec_small.onnx"),
        "Det.limit_type": "max",
        "Det.limit_side_len": _FINDING_WIDTH,
        "Global.use_cls": False,
        "Global.use_preprocess_img": False,
        "Global.use_vertical_padding": False,
        "Global.log_level": "critical",
        "EngineConfig.onnxruntime.intra_op_num_threads": 1,
    }
)


def recognise(picture: Image.Image, characters: int) -> str:
    """Lines from the top, until there are that many characters."""
    text = ""
    for line in islice(_lines(picture), _MOST_LINES):
        width = min(_LINE_HEIGHT * line.width // line.height + 1, _LONGEST_LINE)
        found = _engine(line.resize((width, _LINE_HEIGHT)), use_det=False, use_rec=True)
        if found.txts and found.scores[0] >= _LEAST_CONFIDENCE:
            text += f"{found.txts[0]}\n"
        if len(text) >= characters:
            break
    return text.strip()


def _lines(picture: Image.Image) -> Iterator[Image.Image]:
    """A line that a strip's lower edge cuts through is left to the next strip, which starts above it."""
    top, height = 0, int(_STRIP_HEIGHT * max(picture.width / _FINDING_WIDTH, 1))
    for _ in range(_MOST_STRIPS):
        strip = picture.crop((0, top, picture.width, top + height))
        corners = _engine(strip, use_det=True, use_rec=False).boxes
        boxes = [] if corners is None else [box.min(axis=0).tolist() + box.max(axis=0).tolist() for box in corners]
        end = min((int(box[1]) for box in boxes if box[3] > 0.98 * height and box[1] > height / 2), default=height)
        yield from (strip.crop(box) for box in boxes if box[1] + box[3] < 2 * end)
        if (top := top + end) >= picture.height:
            break
