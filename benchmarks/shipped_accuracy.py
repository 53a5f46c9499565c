"""How well the shipped model does on mail and pictures that it was not fitted on."""

from itertools import compress, cycle
from pathlib import Path

import numpy as np
import typer
from figures import share, summary

from mailguard.arrays import Flags, Floats
from mailguard.bundle import SHIPPED, Bundle, load_bundle
from mailguard.fusion import FUSED, Verdict
from mailguard.message import Message
from mailguard.scanner import Scanner
from mailguard.training.examples import Run
from mailguard.training.shipped.combining import FOLDS, Combination, with_picture
from mailguard.training.shipped.mail_sources import MailSources
from mailguard.training.shipped.masking import unscrubbed
from mailguard.training.shipped.picture_sources import LEFT_OUT_HAM, LEFT_OUT_SPAM, left_out


def main(data: Path, model: Path = SHIPPED, ablation: bool = False) -> None:
    bundle, sources = load_bundle(model), MailSources(data / "mail")
    _today(data, bundle, sources, ablation)
    for source in sources.test:
        print(source, "judged spam:", share(_judge(bundle, [one.message for one in sources.read(source)])[1]))
    old = list(sources.read("spamassassin/test"))
    is_spam = np.array([one.is_spam for one in old])
    print("spamassassin/test:", summary(is_spam, *_judge(bundle, [one.message for one in old])))
    _pictures(data / "images", bundle, [one.message for one in old if not one.is_spam])


def _today(data: Path, bundle: Bundle, sources: MailSources, ablation: bool) -> None:
    """All that was fitted on mail/today is fitted again for each fold, without that fold's sender domains."""
    combination = Combination(data, {name: part for name, part in bundle.parts.items() if name != "sender"}, Run())
    today = list(sources.read("today"))
    is_spam, folds = np.array([one.is_spam for one in today]), combination.folds[combination.is_today]
    for without in [(), *((name,) for name in bundle.decisions[FUSED].votes if ablation)]:
        scores, flagged = np.zeros(len(today)), np.zeros(len(today), dtype=bool)
        for fold in range(FOLDS):
            refitted = combination.bundle(~(combination.is_today & (combination.folds == fold)), without=without)
            unseen = folds == fold
            messages = [unscrubbed(one.message) for one in compress(today, unseen)]
            scores[unseen], flagged[unseen] = _judge(refitted, messages)
        print(f"today{''.join(f' without {name}' for name in without)}:", summary(is_spam, scores, flagged), flush=True)


def _pictures(images: Path, bundle: Bundle, letters: list[Message]) -> None:
    for name in (*LEFT_OUT_SPAM, *LEFT_OUT_HAM, "everyday-fullsize/ham"):
        pictures = left_out(images, [name], testing=True)
        print(name, "suspected:", share(_judge(bundle, [Message(pictures=[p]) for p in pictures], "cnn-cbam-svm")[1]))
        for note in (False,) if name in LEFT_OUT_SPAM else (False, True):
            mail = [with_picture(picture, letter, note=note) for picture, letter in zip(pictures, cycle(letters))]
            print(f"  judged spam with {'a short note' if note else 'no text'}:", share(_judge(bundle, mail)[1]))


def _judge(bundle: Bundle, messages: list[Message], method: str = FUSED) -> tuple[Floats, Flags]:
    judgements = Scanner(bundle, method=method, all_scores=method == FUSED).judge(messages)
    return np.array([one.score or 0 for one in judgements]), np.array(
        [one.verdict is Verdict.SPAM for one in judgements]
    )


if __name__ == "__main__":
    typer.run(main)
