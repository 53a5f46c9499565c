"""A picture -> the text in it, by RapidOCR."""

from pathlib import Path
from typing import Any

import onnxruntime
import rapidocr
from PIL import Image

# Lines are found on a reduced copy, and recognised on the picture itself.
_FINDING_SIDE = 640
# Of a long screenshot, the top.
_TALLEST_SHAPE = 1.5
_MOST_LINES = 60
_LEAST_CONFIDENCE = 0.7
# The network takes lines 48 pixels high and costs by their length. It reads narrow letters just as well.
_LINE_HEIGHT, _NARROWING, _LONGEST_LINE = 48, 0.7, 1600

# Named outright: for a model that it does not find, RapidOCR would go to the network.
_MODELS = Path(rapidocr.__file__).parent / "models"
onnxruntime.disable_telemetry_events()
_engine: Any = rapidocr.RapidOCR(
    params={
        "Det.model_path": str(_MODELS / "PP-OCRv6_det_small.onnx"),
        "Rec.model_path": str(_MODELS / "PP-OCRv6_rec_small.onnx"),
        "Det.limit_type": "max",
        "Det.limit_side_len": _FINDING_SIDE,
        "Global.use_cls": False,
        "Global.use_preprocess_img": False,
        "Global.use_vertical_padding": False,
        "Global.log_level": "critical",
        "EngineConfig.onnxruntime.intra_op_num_threads": 1,
    }
)


def recognise(picture: Image.Image, characters: int) -> str:
    """Lines from the top, until there are that many characters."""
    picture = picture.crop((0, 0, picture.width, min(picture.height, int(picture.width * _TALLEST_SHAPE))))
    boxes = _engine(picture, use_det=True, use_rec=False).boxes
    text = ""
    for box in () if boxes is None else boxes[:_MOST_LINES]:
        line = picture.crop((*box.min(axis=0), *box.max(axis=0)))
        width = min(int(_NARROWING * _LINE_HEIGHT * line.width / line.height) + 1, _LONGEST_LINE)
        found = _engine(line.resize((width, _LINE_HEIGHT)), use_det=False, use_rec=True)
        if found.txts and found.scores[0] >= _LEAST_CONFIDENCE:
            text += f"{found.txts[0]}\n"
        if len(text) >= characters:
            break
    return text.strip()
