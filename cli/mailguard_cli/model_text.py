"""Sentences about a model, shared by the commands that describe one."""

from mailguard.arrays import probability
from mailguard.bundle import Bundle
from mailguard.training.tally import Tally


def tally_line(tally: Tally) -> str:
    return (
        f"{tally.lost:,} of {tally.ham:,} legitimate judged spam, {tally.caught:,} of {tally.spam:,} spam caught, "
        f"{tally.unsure:,} unsure (accuracy {tally.accuracy:.1%})"
    )


def cut_offs_line(bundle: Bundle, method: str | None = None) -> str:
    decision = bundle.decisions[method or bundle.default_method]
    unsure, spam = probability([decision.unsure_from, decision.spam_from])
    return f"Mail is unsure from a score of {unsure:.3f}, and spam from {spam:.4f}."
