"""Mail text stays text."""

import csv
import io
import json
import sys

import pytest

from mailguard.fusion import Verdict
from mailguard.scanner import Judgement, Result
from mailguard.sources.mail import Place
from mailguard_cli.rendering import print_csv, print_json, print_tables

ACTIVE = "\x1b[2J\x1b]0;title\x07\x9b31m\r\n\u202e\udcff"


def result(text, verdict=Verdict.SPAM):
    return Result(Place(text, "", text), text, text, text, 0, [text], Judgement(verdict, 0.99, {"ngram": 0.99}))


@pytest.mark.parametrize("verdict", [Verdict.SPAM, Verdict.ERROR])
@pytest.mark.parametrize("render", [print_tables, print_csv, print_json])
def test_no_escape_or_markup_takes_effect(capsys, render, verdict):
    render([result(f"[/b][red]:smile:{ACTIVE}", verdict)])
    printed = capsys.readouterr().out
    assert "[/b][red]:smile:" in printed
    assert not set(printed) & set("\x1b\x07\x9b\r\u202e\udcff")


@pytest.mark.parametrize("delimiter", [",", ";"])
@pytest.mark.parametrize("formula", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", "＝1", "a;=1", 'a;"=1'])
def test_no_csv_cell_is_a_formula(capsys, formula, delimiter):
    print_csv([result(formula)])
    _, row = csv.reader(io.StringIO(capsys.readouterr().out), delimiter=delimiter)
    assert not [cell for cell in row if cell.lstrip().startswith(tuple("=+-@＝"))]


def test_json_keeps_the_text_exactly(capsys):
    print_json([result(ACTIVE)])
    assert json.loads(capsys.readouterr().out)["subject"] == ACTIVE


@pytest.mark.parametrize("render", [print_tables, print_csv])
def test_a_terminal_without_unicode_gets_question_marks(monkeypatch, render):
    output = io.TextIOWrapper(io.BytesIO(), "ascii", write_through=True)
    monkeypatch.setattr(sys, "stdout", output)
    render([result("sale 特価")])
    assert b"sale ??" in output.buffer.getvalue()
