import json
from dataclasses import replace
from pathlib import Path

import pytest

from mailguard.bundle import SHIPPED, load_bundle, save_bundle
from mailguard.errors import ModelError
from mailguard.message import parse
from mailguard.sources.discovery import discover
from mailguard.training.corpus import read_corpus
from sample_mail import assert_one_line_failure, rows, sample, snapshot, write_files, write_labelled, write_maildir

# Nothing that the shipped model would take for spam.
OWN_SPAM = "walrus harpsichord turnip gazebo trombone marmalade lighthouse"


@pytest.fixture
def mail(home):
    folder = home.parent / "Mail"
    write_maildir(folder / "INBOX", [sample(False, number) for number in range(80)])
    write_maildir(folder / "Junk", [sample(True, number, words=OWN_SPAM) for number in range(50)])
    write_maildir(folder / "Sent", [sample(False, 200, sender="me@example.org", To="kim@example.net, me@example.org")])
    write_maildir(folder / "Trash", [sample(True, 300)])
    return folder


def verdict(mailguard, raw):
    return rows(mailguard("scan", "-", "--json", stdin=raw))[0]["verdict"]


def test_with_no_arguments_it_learns_the_users_own_mail(mailguard, mail, home):
    new_spam, corrected = sample(True, 500, words=OWN_SPAM), sample(True, 501)
    assert verdict(mailguard, new_spam) != "spam"
    mailguard("learn", "--ham", "-", stdin=corrected)
    before = snapshot(mail)

    done = mailguard("train")
    assert f"Found mail in {mail}" in done.stderr
    assert "81 legitimate and 50 spam" in done.stderr
    assert all(word in done.stdout for word in ("before:", "after:", "Saved"))
    assert snapshot(mail) == before
    assert all(path.stat().st_mode & 0o077 == 0 for path in [home, *home.rglob("*")])
    assert load_bundle(home / "model").parts["dnn-cnn"].network == load_bundle(SHIPPED).parts["dnn-cnn"].network

    assert verdict(mailguard, new_spam) == "spam"
    assert verdict(mailguard, sample(False, 500)) == "ham"
    assert verdict(mailguard, corrected) == "ham"
    assert verdict(mailguard, sample(True, 502, words=OWN_SPAM, sender="kim@example.net")) == "ham"
    assert verdict(mailguard, sample(True, 502, words=OWN_SPAM, sender="me@example.org")) == "spam"
    assert "on top of the shipped one" in mailguard("status").stdout


def test_with_no_spam_it_still_catches_spam(mailguard, mail):
    assert "Saved" in mailguard("train", "--ham", mail / "INBOX").stdout
    assert verdict(mailguard, sample(True, 500)) == "spam"


def test_a_worse_model_does_not_replace_the_old_one(mailguard, tmp_path, home):
    labelled = write_labelled(tmp_path, 60)
    assert "Kept the old model" in mailguard("train", "--ham", labelled / "spam", "--spam", labelled / "ham").stdout
    assert not (home / "model").exists()


def test_the_same_seed_gives_the_same_model(mailguard, mail, tmp_path):
    for name in "ab":
        mailguard("train", mail, "--model", tmp_path / name)
    one, other = (json.loads((tmp_path / name / "manifest.json").read_text()) for name in "ab")
    assert one["parts"] == other["parts"]


@pytest.mark.parametrize(("count", "options"), [(3, []), (30, ["--from-scratch"]), (30, ["--method", "epo"])])
def test_too_little_mail_is_one_line_and_creates_nothing(mailguard, tmp_path, home, count, options):
    ham = write_files(tmp_path / "ham", [sample(False, number) for number in range(count)])
    done = mailguard("train", "--ham", ham, *options, "--model", tmp_path / "model")
    assert_one_line_failure(done, "no method" if "epo" in options else "Too little")
    assert not home.exists()
    assert not (tmp_path / "model").exists()


def test_a_folder_of_other_files_is_not_written_into(mailguard, mail):
    assert_one_line_failure(mailguard("train", mail, "--model", mail), "holds other files")


def test_own_moves_and_unread_sure_spam_are_left_out(tmp_path):
    from mailguard.scanner import Scanner

    moved, blatant = sample(True, 1), sample(True, 2, Authentication_Results="mx.example.org; dmarc=fail")
    write_maildir(tmp_path / "Junk", [moved, sample(True, 3)])
    write_maildir(tmp_path / "INBOX", [blatant, sample(False, 4)], flags="")
    corpus = read_corpus(
        discover([tmp_path]).read(), own_moves={parse(moved).fingerprint}, screen=Scanner(load_bundle(SHIPPED))
    )
    assert sorted(example.is_spam for example in corpus.examples) == [False, True]
    assert list(corpus.left_out.values()) == [1, 1]


@pytest.mark.parametrize("failure", [KeyboardInterrupt, OSError])
def test_a_save_cut_off_at_any_file_leaves_the_old_model_whole(tmp_path, monkeypatch, failure):
    shipped = load_bundle(SHIPPED)
    old, new = (
        replace(shipped, parts={name: shipped.parts[name]}, decisions={}, default_method=name)
        for name in ("sender", "cnn-cbam-svm")
    )
    save_bundle(old, tmp_path)
    rename = Path.replace
    for allowed in range(7):
        left = iter(range(allowed))

        def failing(path, target, left=left):
            if next(left, None) is None:
                raise failure
            return rename(path, target)

        with monkeypatch.context() as patch, pytest.raises((KeyboardInterrupt, ModelError)):
            patch.setattr(Path, "replace", failing)
            save_bundle(new, tmp_path)
        assert list(load_bundle(tmp_path).parts) == ["sender"]
    save_bundle(new, tmp_path)
    assert list(load_bundle(tmp_path).parts) == ["cnn-cbam-svm"]
    assert not list(tmp_path.glob("*partial"))
