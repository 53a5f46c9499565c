"""Rebuild the shipped model from the public data sets."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from mailguard.bundle import SHIPPED, save_bundle, short_fingerprints
from mailguard.message import Message
from mailguard.training.examples import Run
from mailguard.training.shipped.combining import Combination
from mailguard.training.shipped.detectors import train_detectors
from mailguard.training.shipped.mail_sources import MailSources
from mailguard.training.shipped.picture_sources import HAM_SHARES, SPAM_SHARES
from mailguard_cli.terminal import progress_bar, say

WRITTEN_MAIL = Path(__file__).parent / "written_mail"


def rebuild(
    data: Annotated[Path, typer.Argument(help="The folder that holds mail/ and images/.", exists=True)],
    work: Annotated[Path, typer.Option(help="Checkpoints; an interrupted run goes on from them.")] = Path("build"),
    out: Annotated[Path, typer.Option(help="Where the model goes.")] = SHIPPED,
) -> None:
    work.mkdir(parents=True, exist_ok=True)
    with progress_bar(log_stages=True) as progress:
        run = Run(progress=progress)
        combination = Combination(data, train_detectors(data, WRITTEN_MAIL, work, run), run)
        bundle = combination.bundle(np.ones(len(combination.mail), dtype=bool))
    sources = MailSources(data / "mail")
    mail = [one.message for one in sources.read(*sources.training, *sources.calibration, "today")]
    files = (file for name in (*SPAM_SHARES, *HAM_SHARES) for file in (data / "images" / name).iterdir())
    seen = short_fingerprints([*mail, *(Message(pictures=[file.read_bytes()]) for file in files)])
    notes = {
        "trained_on": [*sources.training, "model-written mail", *SPAM_SHARES, *HAM_SHARES],
        "calibrated_on": [*sources.calibration, "today", "half of the left-out pictures"],
    }
    save_bundle(replace(bundle, notes=notes, seen=np.unique(seen)), out)
    say(f"Wrote {out}.")


if __name__ == "__main__":
    typer.run(rebuild)
