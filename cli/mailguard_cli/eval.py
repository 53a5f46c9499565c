"""`mailguard eval`."""

import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mailguard.bundle import SHIPPED, load_bundle
from mailguard.detectors import module_name
from mailguard.errors import EvaluationError
from mailguard.fusion import FUSED
from mailguard.training.examples import Run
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
from mailguard_cli.rendering import print_table
from mailguard_cli.terminal import note, progress_bar, say
from mailguard_cli.time_left import TimeLeft

if TYPE_CHECKING:
    from mailguard.evaluation.experiment import Evaluation


@with_account
def command(
    paths: LabelledPaths = None,
    ham: HamOption = None,
    spam: SpamOption = None,
    imap: ImapOption = False,
    cv: Annotated[
        int | None, typer.Option(metavar="K", min=2, help="Cross-validate in K folds.", show_default="5")
    ] = None,
    test_size: Annotated[float | None, typer.Option(metavar="F", help="Test on this share, such as 0.3.")] = None,
    by_date: Annotated[bool, typer.Option("--by-date", help="Train on the past, and test on what follows.")] = False,
    model: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Test this model as it is, on all the data.")
    ] = None,
    method: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Give several to compare them.")] = None,
    from_scratch: FromScratchOption = False,
    plain_split: Annotated[
        bool, typer.Option("--plain-split", help="Let duplicates fall on both sides, as the papers do.")
    ] = False,
    repeats: Annotated[int, typer.Option(metavar="N", min=1, help="Do it all with N seeds, from --seed up.")] = 1,
    seed: SeedOption = 0,
    epochs: EpochsOption = None,
    weights: WeightsOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object a method.")] = False,
    report: Annotated[Path | None, typer.Option(metavar="FILE.html", help="Also write a page with charts.")] = None,
    *,
    account: AccountOptions,
) -> None:
    """Measure how much legitimate mail would be lost and how much spam caught. Your model stays as it is."""
    from mailguard.evaluation import summary
    from mailguard.evaluation.datasets import DataSet, MailSet, TableSet
    from mailguard.evaluation.experiment import Experiment
    from mailguard.evaluation.plan import Plan

    plan = Plan(cv, test_size, by_date, fixed=bool(model), plain=plain_split, repeats=repeats, seed=seed)
    if model and from_scratch:
        raise EvaluationError("--model tests a model as it is, and --from-scratch trains a new one. Choose one.")
    for name in set(method or []) - {FUSED}:
        module_name(name)
    if report:
        from mailguard.evaluation.report import check_report_path, write_report

        check_report_path(report)
    bundle = load_bundle(model) if model else None

    data: DataSet
    if table := labelled_table(paths or [], with_mail=bool(ham or spam or imap or account)):
        data, describe_data = TableSet(table), partial(describe_table, table)
    else:
        corpus = read_labelled(
            paths or [], ham=ham or [], spam=spam or [], account=account if imap or account else None
        )
        data, describe_data = MailSet(corpus.examples), partial(describe, corpus)
        bundle = bundle or (None if from_scratch else load_bundle(SHIPPED))
    methods = list(dict.fromkeys(method or [bundle.default_method if bundle and model else data.default_method()]))
    for name in [] if model else methods:
        data.procedure(name)
    groups = plan.groups(data)
    splits = plan.splits(data, groups)
    split_words = plan.describe(data, splits)
    describe_data()

    with progress_bar() as bar:
        clock = TimeLeft(bar, folds=len(splits), methods=len(methods))
        run = Run(progress=clock.progress, epochs=epochs, weights=weights)
        experiment = Experiment(data, groups, splits, bundle, plan.fixed, run)
        try:
            evaluations = experiment.evaluate(methods, clock.fold_done)
        except KeyboardInterrupt:
            note("Stopped. The same command goes on after the last finished fold.")
            raise
        if report:
            write_report(report, experiment, evaluations, split_words)
            note(f"Wrote {report}.")
    if as_json:
        for evaluation in evaluations:
            print(json.dumps(summary.record(evaluation)))
    else:
        _print_figures(evaluations, data.noun, split_words)
    for caveat in summary.caveats(evaluations, data.noun):
        (note if as_json else say)(caveat)
    experiment.saved.discard()


def _print_figures(evaluations: Sequence["Evaluation"], noun: str, split_words: str) -> None:
    from mailguard.evaluation import summary

    for evaluation in evaluations:
        say(summary.headline(evaluation, noun))
    say()
    say(f"{split_words} In brackets are 95% intervals.")
    print_table(["", *(evaluation.method for evaluation in evaluations)], summary.overall_rows(evaluations))
    for evaluation in evaluations:
        if len(evaluation.folds) > 1:
            say(f"{evaluation.method} by fold. {summary.FOLD_LEGEND}")
            print_table(list(summary.FOLD_HEADINGS), summary.fold_rows(evaluation))
        for measure, end in summary.end_of_training(evaluation).items():
            say(f"{evaluation.method}, {measure} at the end of training: {end:.3f}")
