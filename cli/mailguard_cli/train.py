"""`mailguard train`."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mailguard import home
from mailguard.bundle import SHIPPED, Bundle, active_folder, check_writable, load_bundle, save_bundle
from mailguard.detectors import module_name
from mailguard.errors import ModelError
from mailguard.fusion import FUSED
from mailguard.learning import add_correspondents, corrections
from mailguard.state import open_state
from mailguard.training.examples import Example, Run
from mailguard_cli.account import AccountOptions, with_account
from mailguard_cli.labelled_mail import (
    EpochsOption,
    FromScratchOption,
    HamOption,
    ImapOption,
    LabelledPaths,
    SeedOption,
    SpamOption,
    WeightsOption,
    describe,
    describe_table,
    labelled_table,
    read_labelled,
)
from mailguard_cli.model_text import cut_offs_line, tally_line
from mailguard_cli.terminal import count, progress_bar, say

if TYPE_CHECKING:
    from mailguard.training.personal import Outcome


@with_account
def command(
    paths: LabelledPaths = None,
    ham: HamOption = None,
    spam: SpamOption = None,
    imap: ImapOption = False,
    method: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Train this method alone.", show_default="fused, or by the table"),
    ] = None,
    from_scratch: FromScratchOption = False,
    model: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write the model here, and leave the active one alone.")
    ] = None,
    seed: SeedOption = 0,
    epochs: EpochsOption = None,
    weights: WeightsOption = None,
    *,
    account: AccountOptions,
) -> None:
    """Fit the model to your own mail. The old model stays if the new one does worse."""
    from mailguard.training.personal import check_enough, train
    from mailguard.training.tables import train_on_table

    if method and method != FUSED:
        module_name(method)
    check_writable(model or home.model_folder())
    run = Run(seed, epochs=epochs, weights=weights)
    if table := labelled_table(paths or [], with_mail=bool(ham or spam or imap or account)):
        with progress_bar(log_stages=True) as progress:
            outcome = train_on_table(table, replace(run, progress=progress), method)
        describe_table(table)
        rows = count(outcome.after.ham + outcome.after.spam, "row")
        say(f"Checked {outcome.bundle.default_method} on {rows}, held back from training:")
        if _conclude(outcome, model) and not model:
            say("It now judges your mail, but was checked on this table only. Delete that folder to undo this.")
        return
    corpus = read_labelled(paths or [], ham=ham or [], spam=spam or [], account=account if imap or account else None)
    check_enough(corpus.examples, from_scratch=from_scratch)
    describe(corpus)
    examples = corpus.examples if model else _with_corrections(corpus.examples)
    shipped = load_bundle(SHIPPED)
    rivals = [] if from_scratch and model else [*_own_model(), shipped]
    with progress_bar(log_stages=True) as progress:
        run = replace(run, progress=progress)
        outcome = train(examples, run, method=method or FUSED, base=None if from_scratch else shipped, rivals=rivals)

    after = outcome.after
    say(f"Checked on the newest {count(after.ham + after.spam, 'message')}, held back from training:")
    _conclude(outcome, model)
    if corpus.correspondents:
        with open_state() as state:
            add_correspondents(state, corpus.correspondents)
        say(f"Mail from the {len(corpus.correspondents):,} addresses that you have written to is not judged spam.")


def _conclude(outcome: "Outcome", model: Path | None) -> bool:
    """Report the check, and save the model if it is wanted. True if it was saved."""
    if outcome.before:
        say(f"  before: {tally_line(outcome.before)}")
    say(f"  after:  {tally_line(outcome.after)}")
    if outcome.objection and not model:
        say(f"Kept the old model: {outcome.objection}.")
        return False
    save_bundle(outcome.bundle, target := model or home.model_folder())
    say(cut_offs_line(outcome.bundle))
    say(f"Saved the model in {target}.")
    return True


def _with_corrections(examples: list[Example]) -> list[Example]:
    present = {example.message.fingerprint for example in examples}
    with open_state(create=False) as state:
        return examples + [
            Example(message, is_spam) for key, message, is_spam in corrections(state) if key not in present
        ]


def _own_model() -> list[Bundle]:
    with suppress(ModelError):  # training again is how a broken one gets replaced
        if active_folder() != SHIPPED:
            return [load_bundle(active_folder())]
    return []
