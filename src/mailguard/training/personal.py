"""What `mailguard train` does: fit on the older mail, check on the newest, and keep the better model."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from datetime import date

import numpy as np

from mailguard.arrays import Flags
from mailguard.bundle import Bundle
from mailguard.errors import TrainingError
from mailguard.fusion import FUSED
from mailguard.similarity import duplicate_groups
from mailguard.training.examples import Example, Run, labels_of, select, smaller_class
from mailguard.training.fitting import extend, fit_bundle
from mailguard.training.tally import Tally, tally

MIN_MESSAGES = 20
MIN_EACH_FROM_SCRATCH = 5
HELD_BACK_SHARE = 0.15
MOST_HELD_BACK = 1500
# A model that cannot rank the held-back mail better than this has learned noise.
_LEAST_AUC = 0.75


@dataclass(frozen=True)
class Outcome:
    """The new model, and the `objection` to making it the active one, if there is any."""

    bundle: Bundle
    before: Tally | None
    after: Tally
    objection: str


def check_enough(examples: Sequence[Example], *, from_scratch: bool) -> None:
    if len(examples) < MIN_MESSAGES:
        raise TrainingError(
            f"Too little to train on: {len(examples)} messages, and {MIN_MESSAGES} are needed. "
            "Give it more, or teach single messages with `mailguard learn`."
        )
    if from_scratch and smaller_class(labels_of(examples)) < MIN_EACH_FROM_SCRATCH:
        raise TrainingError(
            f"Too little to train on from scratch: it needs {MIN_EACH_FROM_SCRATCH} legitimate and "
            f"{MIN_EACH_FROM_SCRATCH} spam messages. Give it more, or drop --from-scratch."
        )


def train(
    examples: Sequence[Example], run: Run, *, method: str = FUSED, base: Bundle | None, rivals: Sequence[Bundle] = ()
) -> Outcome:
    """Train on `examples`, building on `base`.

    The new model is compared with the first of `rivals` that has not seen most of the held-back mail, on the part
    that it has not seen: a model always looks good on its own training mail.
    """
    check_enough(examples, from_scratch=base is None)
    held_back = _newest(examples, run.seed)
    candidate = fit_bundle(select(examples, ~held_back), run, method=method, base=base)
    run.progress("Checking on the mail held back", 0, None)
    check, before = select(examples, held_back), None
    for rival in rivals:
        unseen = ~rival.has_seen([example.message for example in check])
        if 2 * unseen.sum() >= len(check):
            check = select(check, unseen)
            before = tally(rival, check)
            break
    after = tally(candidate, check)
    notes = notes_on(labels_of(examples), run, after, from_scratch=base is None)
    bundle = replace(extend(candidate, examples, run, base=base), notes=notes)
    return Outcome(bundle, before, after, objection_to(before, after))


def notes_on(is_spam: Flags, run: Run, held_back: Tally, *, from_scratch: bool) -> dict[str, object]:
    return {
        "trained": date.today().isoformat(),
        "ham": int((~is_spam).sum()),
        "spam": int(is_spam.sum()),
        "from_scratch": from_scratch,
        "seed": run.seed,
        "held_back": asdict(held_back),
    }


def _newest(examples: Sequence[Example], seed: int) -> Flags:
    """The newest of each class, near-duplicates staying together. Undated examples are drawn at random."""
    groups = duplicate_groups([example.message for example in examples])
    is_spam, sizes = labels_of(examples), np.bincount(groups)
    first_seen = np.full(len(examples), np.inf)
    np.minimum.at(first_seen, groups, [example.message.timestamp or 0 for example in examples])
    leaders = np.random.default_rng(seed).permutation(np.unique(groups))
    leaders = leaders[np.argsort(-first_seen[leaders], kind="stable")]
    chosen = []
    for label in (False, True):
        room = min(int(HELD_BACK_SHARE * (is_spam == label).sum()), MOST_HELD_BACK)
        for leader in leaders[is_spam[leaders] == label]:
            if sizes[leader] <= room:
                chosen.append(leader)
                room -= sizes[leader]
    return np.isin(groups, chosen)


def objection_to(before: Tally | None, after: Tally) -> str:
    if before and before.auc is not None and before.auc < 1 - _LEAST_AUC:
        return "ham and spam seem to be swapped; check the labels"
    if after.auc is not None and after.auc < _LEAST_AUC:
        return "the new one cannot tell this ham from this spam; check the labels"
    if before and after.cost > before.cost:
        return "the new one did worse on the mail held back"
    return ""
