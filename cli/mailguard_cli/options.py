"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

ModelOption = Annotated[
    Path | None, typer.Option("--model", metavar="DIR", help="Use the model in this folder instead of the active one.")
]
MethodOption = Annotated[
    str | None, typer.Option("--method", metavar="NAME", help="Judge by this method instead of the model's default.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]
