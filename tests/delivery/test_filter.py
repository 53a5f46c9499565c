import os
import re
import subprocess
import sys

import pytest

from delivery.setting import COMMAND, HAM, LARGE_SPAM, SPAM, is_flagged, run, untagged

FORGED = b"X-Spam-Flag: YES\nX-Spam-Status: Yes,\n\tscore=99\n"


def filtered(message, *options, **settings):
    return run(*COMMAND, "filter", *options, stdin=message, **settings)


def filtered_after(preparation, message, *options):
    script = f"import mailguard_cli.filter as f, mailguard_cli.main as m; {preparation}; m.run()"
    return run(sys.executable, "-c", script, "filter", *options, stdin=message)


def replace_module(name, source, folder, monkeypatch):
    (folder / f"{name}.py").write_text(source)
    monkeypatch.setenv("PYTHONPATH", str(folder))


def assert_passed_through(done, message, words, status=0):
    assert (done.returncode, done.stdout) == (status, message)
    [line] = done.stderr.decode().splitlines()
    assert words in line


def test_spam_gets_spamassassins_headers(model):
    done = filtered(LARGE_SPAM)
    assert (done.returncode, done.stderr) == (0, b"")
    assert re.fullmatch(
        rb"X-Spam-Flag: YES\nX-Spam-Level: \*{5,10}\n"
        rb"X-Spam-Status: Yes, score=\d+\.\d required=5\.0 tests=MAILGUARD_SPAM autolearn=disabled\n",
        done.stdout.removesuffix(LARGE_SPAM),
    )


def test_ham_loses_an_incoming_flag_and_keeps_its_line_ends(model, home):
    before = sorted(home.rglob("*"))
    done = filtered((FORGED + HAM).replace(b"\n", b"\r\n"))
    assert done.returncode == 0
    assert untagged(done.stdout) == HAM.replace(b"\n", b"\r\n")
    assert re.match(rb"X-Spam-Level: \**\r\nX-Spam-Status: No, [ -~]+\r\nFrom:", done.stdout)
    assert sorted(home.rglob("*")) == before


def test_the_config_and_a_named_model_count(model, home):
    (home / "config.toml").write_text('block = ["example.org"]')
    assert is_flagged(filtered(HAM, "--model", model.rename(home / "other"), "--method", "ngram").stdout)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--jsno"], "--jsno"),
        (["--model"], "expected one argument"),
        (["message.eml"], "message.eml"),
        (["--method", "none"], "no method"),
        (["--model", "/no/such\nfolder"], "no model"),
    ],
)
def test_a_bad_option_passes_the_message_through(model, options, words):
    assert_passed_through(filtered(FORGED + SPAM, *options), FORGED + SPAM, words)


@pytest.mark.parametrize("file", ["config.toml", "state.sqlite", "model/manifest.json"])
def test_a_broken_file_passes_the_message_through(model, home, file):
    (home / file).write_text("broken " * 30)
    assert_passed_through(filtered(SPAM), SPAM, str(home))


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("raise ImportError('two\\nlines')", "Install mailguard again"),
        ("raise MemoryError", "not enough memory"),
        ("print('noise', flush=True); raise SystemExit(1)", "SystemExit"),
        ("import os; os._exit(0)", "ended early"),
        ("import os; os.kill(os.getpid(), 9)", "Killed"),
    ],
)
def test_a_broken_library_passes_the_message_through(model, tmp_path, monkeypatch, source, words):
    replace_module("numpy", source, tmp_path, monkeypatch)
    assert_passed_through(filtered(LARGE_SPAM), LARGE_SPAM, words)


def test_a_hang_passes_the_message_through(model, tmp_path, monkeypatch):
    replace_module("numpy", "import time; time.sleep(600)", tmp_path, monkeypatch)
    assert_passed_through(filtered_after("f.TIME_LIMIT_SECONDS = 1", SPAM), SPAM, "took more than")


def test_tempfail_asks_for_another_try():
    assert_passed_through(filtered(SPAM, "--tempfail", "--jsno"), SPAM, "--jsno", status=75)


def test_too_large_a_message_is_passed_on_and_never_deferred():
    done = filtered_after("f.MAX_MESSAGE_BYTES = 1000", LARGE_SPAM, "--tempfail")
    assert_passed_through(done, LARGE_SPAM, "larger than")


@pytest.mark.parametrize("redirection", ["2>&-", "2</dev/null"])
def test_an_unusable_log_changes_nothing(redirection):
    done = run("sh", "-c", f'"$@" {redirection}', "sh", *COMMAND, "filter", "--jsno", stdin=SPAM)
    assert (done.returncode, done.stdout) == (0, SPAM)


def test_output_that_cannot_be_written_is_a_failure(model):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*COMMAND, "filter"], input=HAM, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert done.returncode == 75
    assert len(done.stderr.splitlines()) == 1


def test_it_works_where_there_is_no_fork(model):
    assert is_flagged(filtered_after("del f.os.fork", SPAM).stdout)


def test_start_up_imports_stay_light(model):
    done = filtered(HAM, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = set(re.findall(r"\| +(\w+)", done.stderr.decode()))
    assert "numpy" in imported
    assert not imported & {"typer", "click", "rich", "keras", "tensorflow", "sklearn", "scipy", "imapclient", "keyring"}


def test_it_needs_no_library_to_pass_mail_on():
    script = """
import sys

class OnlyTheStandardLibrary:
    def find_spec(name, *_):
        if name.partition(".")[0] not in (*sys.stdlib_module_names, "mailguard", "mailguard_cli"):
            raise ImportError(name)

sys.meta_path.insert(0, OnlyTheStandardLibrary)
import mailguard_cli.main
mailguard_cli.main.run()
"""
    assert_passed_through(run(sys.executable, "-c", script, "filter", stdin=SPAM), SPAM, "Install mailguard again")


def test_help_does_not_wait_for_a_message():
    with subprocess.Popen([*COMMAND, "filter", "--help"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.wait(60) == 0
        assert b"--tempfail" in process.stdout.read()
