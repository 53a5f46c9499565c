"""Scan results as JSON lines, as CSV, or as tables for people."""

import csv
import json
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from mailguard.fusion import Verdict
from mailguard.scanner import Result
from mailguard_cli.terminal import count, plain, say

FIELDS = ("source", "key", "message_id", "from", "subject", "verdict", "score", "scores", "images", "problems")
# Laying out a table is slow and needs all its rows at once; nobody reads more than this.
TABLE_ROWS = 500
# Spreadsheets in much of Europe split at semicolons, so a cell can start after one too.
_FORMULA_START = re.compile(r'(?:^|(?<=;))(?=[\s"]*+[=+\-@＝＋－＠])')


def record(result: Result) -> dict[str, Any]:
    place, judgement = result.place, result.judgement
    values = (
        *(place.source, place.key, result.message_id, result.sender, result.subject),
        *(judgement.verdict, judgement.score, judgement.scores, result.images, result.problems),
    )
    return dict(zip(FIELDS, values, strict=True))


def print_json(results: Iterable[Result]) -> None:
    for result in results:
        sys.stdout.write(json.dumps(record(result)) + "\n")


def print_csv(results: Iterable[Result]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(FIELDS)
    for result in results:
        row = record(result) | {"scores": json.dumps(result.judgement.scores), "problems": "; ".join(result.problems)}
        writer.writerow(_cell(value) if isinstance(value, str) else value for value in row.values())


def print_tables(results: Iterable[Result]) -> None:
    """All that is not ham, then totals by folder."""
    rows: list[Result] = []
    folders: defaultdict[str, Counter[Verdict]] = defaultdict(Counter)
    partly_read = 0
    for result in results:
        partly_read += bool(result.problems) and result.judgement.verdict is not Verdict.ERROR
        folders[result.place.folder][result.judgement.verdict] += 1
        if result.judgement.verdict is not Verdict.HAM and len(rows) < TABLE_ROWS:
            rows.append(result)
    totals = sum(folders.values(), Counter[Verdict]())
    if rows:
        print_messages(rows)
    if unlisted := totals.total() - totals[Verdict.HAM] - len(rows):
        say(f"... and {unlisted:,} more. --json and --csv list every message.")
    verdicts = [verdict for verdict in Verdict if verdict is not Verdict.ERROR or totals[verdict]]
    if folders:
        print_table(
            ["Folder", "Messages", *(verdict.title() for verdict in verdicts)],
            [[name, f"{seen.total():,}", *(f"{seen[v]:,}" for v in verdicts)] for name, seen in folders.items()],
        )
    say(f"{count(totals.total(), 'message')}: {', '.join(f'{totals[v]:,} {v}' for v in verdicts)}.")
    if partly_read:
        say(f"{count(partly_read, 'message')} had parts that could not be read. --json and --csv say what.")


def print_messages(results: Iterable[Result]) -> None:
    rows = []
    for result in sorted(results, key=lambda result: -(result.judgement.score or 0)):
        verdict, score = result.judgement.verdict, result.judgement.score
        subject = result.subject[:200] or f"({result.place.source})"
        if verdict is Verdict.ERROR:
            subject = f"{subject}: {'; '.join(result.problems)}"
        rows.append([verdict, "" if score is None else f"{score:.3f}", result.sender[:100], subject])
    print_table(["Verdict", "Score", "From", "Subject"], rows)


def print_table(headings: list[str], rows: Iterable[list[str]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    styles = {Verdict.SPAM: "red", Verdict.UNSURE: "yellow", Verdict.ERROR: "magenta"}
    columns = (Column(heading, overflow="fold", min_width=len(heading)) for heading in headings)
    table = Table(*columns, box=box.SIMPLE_HEAD)
    for row in rows:
        table.add_row(*(Text(plain(cell), styles.get(cell, "") if isinstance(cell, Verdict) else "") for cell in row))
    console = Console(width=None if sys.stdout.isatty() else 160)
    with console.capture() as laid_out:
        console.print(table)
    sys.stdout.write(laid_out.get())


def _cell(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the cell as a formula."""
    return _FORMULA_START.sub("'", plain(text))
