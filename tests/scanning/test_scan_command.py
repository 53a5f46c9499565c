import csv
import io
import os
import shutil
import subprocess
import sys

import pytest

from mailguard.bundle import SHIPPED
from mailguard.sources.discovery import discover
from sample_mail import (
    EXAMPLES,
    assert_one_line_failure,
    drawing,
    letter,
    rows,
    sample,
    snapshot,
    write_maildir,
    write_mbox,
)

FIELDS = ["source", "key", "message_id", "from", "subject", "verdict", "score", "scores", "images", "problems"]
EXAMPLE_SPAM = {f"<example-{number}@example.org>" for number in (2, 4, 5, 7)}


def test_the_examples_are_judged_rightly(mailguard, home):
    found = rows(mailguard("scan", EXAMPLES, "--json"))
    assert [list(row) for row in found] == [FIELDS] * 9
    assert {row["message_id"] for row in found if row["verdict"] == "spam"} == EXAMPLE_SPAM
    assert not list(home.parent.iterdir()), "not even a library's telemetry may leave a file"


def test_the_table_lists_spam_then_totals(mailguard):
    out = mailguard("scan", EXAMPLES).stdout
    assert out.index("URGENT AND CONFIDENTIAL") < out.index("mail/Inbox ") < out.index("9 messages")
    assert "Saturday's walk" not in out


def test_csv_has_a_row_a_message(mailguard):
    table = list(csv.DictReader(io.StringIO(mailguard("scan", EXAMPLES, "--csv").stdout)))
    assert [list(row) for row in table] == [FIELDS] * 9


def test_mbox_and_maildir_agree_and_stay_untouched(mailguard, tmp_path):
    messages = [mail.raw for mail in discover([EXAMPLES]).read()] + [sample(n % 2, n) for n in range(150)]
    mbox, maildir = write_mbox(tmp_path / "mbox", messages), write_maildir(tmp_path / "maildir", messages[::-1])
    before = snapshot(tmp_path)
    one, other = (
        {row["message_id"]: (row["verdict"], round(row["score"], 5)) for row in rows(mailguard("scan", path, "--json"))}
        for path in (mbox, maildir)
    )
    assert len(one) == len(messages)
    assert one == other
    assert snapshot(tmp_path) == before


def test_skipping_detectors_and_using_workers_change_no_verdict(mailguard, tmp_path):
    words = "meeting winner garden cash review bonus lunch prize"
    messages = [sample(n % 2, n, words=words if n % 3 else None) + b" \n" * 4000 for n in range(500)]
    mbox = write_mbox(tmp_path / "mbox", messages)
    quick = rows(mailguard("scan", mbox, "--json", "--jobs", 1))
    full = rows(mailguard("scan", mbox, "--json", "--all-scores", "--jobs", 2))
    assert [(row["key"], row["verdict"]) for row in quick] == [(row["key"], row["verdict"]) for row in full]
    assert all(set(row["scores"]) == {"ngram", "sender", "dnn-cnn"} for row in full)
    assert any("dnn-cnn" not in row["scores"] for row in quick)


def test_no_picture_or_a_tiny_one_is_no_opinion(mailguard, tmp_path):
    pictures = [None, drawing(True, 0, (1, 1)), drawing(True, 0, (48, 48)), drawing(True, 0)]
    mbox = write_mbox(tmp_path / "mbox", [letter("See this.", picture=picture) for picture in pictures])
    found = rows(mailguard("scan", mbox, "--json", "--method", "cnn-cbam-svm"))
    assert [bool(row["scores"]) for row in found] == [False, False, False, True]
    assert [row["verdict"] for row in found[:3]] == ["unsure"] * 3


def test_picture_files_and_standard_input(mailguard, tmp_path):
    (tmp_path / "a.png").write_bytes(drawing(False, 1))
    picture, piped = rows(mailguard("scan", tmp_path / "a.png", "-", "--json", stdin=letter("Hi", subject="Piped")))
    assert (picture["images"], list(picture["scores"])) == (1, ["cnn-cbam-svm"])
    assert piped["subject"] == "Piped"


def test_a_scan_imports_no_training_library(mailguard):
    done = mailguard("scan", EXAMPLES, "--all-scores", env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
    assert "onnxruntime" in imported
    assert not imported & {"keras", "tensorflow", "sklearn", "scipy"}


@pytest.mark.parametrize("form", [["--json"], ["--csv"], []])
def test_a_closed_pipe_is_no_error_message(form):
    read, write = os.pipe()
    os.close(read)
    command = [sys.executable, "-m", "mailguard_cli", "scan", EXAMPLES, *form]
    done = subprocess.run(command, stdout=write, stderr=subprocess.PIPE)
    os.close(write)
    assert done.stderr == b""


def test_a_missing_path_is_one_line(mailguard, tmp_path, home):
    assert_one_line_failure(mailguard("scan", tmp_path / "nowhere"), "does not exist")
    assert not list(tmp_path.iterdir())
    assert not home.exists()


@pytest.mark.parametrize("pattern", ["manifest.json", "dnn-cnn.*.onnx", "ngram-wording.*"])
def test_a_broken_model_is_one_line(mailguard, tmp_path, pattern):
    model = shutil.copytree(SHIPPED, tmp_path / "model")
    [file] = model.glob(pattern)
    file.write_bytes(file.read_bytes()[:500])
    assert_one_line_failure(mailguard("scan", EXAMPLES, "--model", model), "is broken")


def test_an_unknown_method_is_one_line(mailguard):
    assert_one_line_failure(mailguard("scan", EXAMPLES, "--method", "bayes"), "no method 'bayes'")


def test_explain_names_shares_words_facts_and_pictures(mailguard):
    out = mailguard("explain", EXAMPLES / "Inbox.mbox").stdout
    assert out.count("Verdict:") == 7
    for expected in ("ngram (score", 'for spam: "', "found the From address forged", "picture 1 scores", "no opinion"):
        assert expected in out
