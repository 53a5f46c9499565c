"""The server, as the real spamc sees it."""

import re

import pytest

from delivery.setting import COMMAND, HAM, LARGE_SPAM, SPAM, is_flagged, run, serving, untagged

LEARNED, KNOWN = b"Message successfully un/learned\n", b"Message was already un/learned\n"


@pytest.mark.parametrize("options", [[], ["--headers"]])
@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_only_the_headers_change(shared_server, options, line_end):
    for message in (HAM, SPAM, LARGE_SPAM):
        sent = message.replace(b"\n", line_end)
        done = shared_server.spamc("-x", "-s", 10**7, *options, stdin=b"X-Spam-Flag: YES" + line_end + sent)
        assert done.returncode == 0
        assert untagged(done.stdout) == sent
        assert is_flagged(done.stdout) == (message is not HAM)


def test_filter_and_server_write_the_same(shared_server, model):
    assert shared_server.spamc(stdin=SPAM).stdout == run(*COMMAND, "filter", stdin=SPAM).stdout != SPAM


@pytest.mark.parametrize(
    ("option", "message", "status", "output"),
    [
        ("-c", SPAM, 1, rb"([5-9]|10)\.\d/5\.0\n"),
        ("-c", HAM, 0, rb"[0-2]\.\d/5\.0\n"),
        ("-E", SPAM, 1, rb"X-Spam-Flag: YES\n.*"),
        ("-y", SPAM, 0, rb"MAILGUARD_SPAM"),
        ("-R", HAM, 0, rb"\S+/5\.0\nmailguard's verdict: ham .* ngram\n.*"),
        ("-r", SPAM, 0, rb"mailguard's verdict: spam .*"),
        ("-r", HAM, 0, rb""),
        ("-K", b"", 0, rb"SPAMD/1\.5 0\n"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_command(shared_server, option, message, status, output):
    done = shared_server.spamc("-x", option, stdin=message)
    assert done.returncode == status
    assert re.fullmatch(output, done.stdout, re.DOTALL)


def test_a_lesson_holds_for_the_next_message(server):
    for lesson, said, is_spam in [
        ("forget", KNOWN, False),
        ("spam", LEARNED, True),
        ("spam", KNOWN, True),
        ("ham", LEARNED, False),
        ("spam", LEARNED, True),
        ("forget", LEARNED, False),
    ]:
        assert server.spamc("-L", lesson, stdin=HAM).stdout == said
        assert server.calls_spam(HAM) == is_spam


def test_a_failure_in_the_server_is_temporary(server, home):
    (home / "state.sqlite").write_text("broken " * 30)
    assert server.spamc("-x", "-L", "spam", stdin=HAM).returncode != 0
    assert is_flagged(server.spamc(stdin=SPAM).stdout)
    assert "A request failed. Cannot use" in server.stop()


def test_spamc_passes_mail_on_when_the_server_has_stopped(server):
    server.stop()
    done = server.spamc("--connect-retries=1", "--retry-sleep=0", stdin=SPAM)
    assert (done.returncode, done.stdout) == (0, SPAM)


def test_a_loopback_port(model, mailguard):
    with serving("--port", 0) as server:
        assert is_flagged(server.spamc(stdin=SPAM).stdout)
        second = mailguard("serve", "--port", server.address)
        assert second.returncode == 1
        assert "already in use. Choose a free port" in second.stderr
