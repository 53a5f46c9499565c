"""Logging in, secrets, TLS, and the first-run questions."""

import base64
import logging
import os
import pty
import select
import socket
import traceback
from dataclasses import replace

import keyring
import pytest

from mailguard.config import load_config, save_account
from mailguard.errors import AccountError, UnreachableError
from mailguard.sources.imap.credentials import Credentials
from mailguard_cli.account import AccountOptions
from mailstores.dovecot import PASSWORD, UMLAUT_PASSWORD
from mailstores.letters import spam
from mailstores.mailbox import start
from mailstores.proxy import HangUpError


def test_a_wrong_password_is_one_line_tried_once_and_not_shown(mailbox, mailguard):
    done = mailguard(*mailbox.move_command, env={"MAILGUARD_PASSWORD": "wrong-secret"})
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert "refused the login: [AUTHENTICATIONFAILED] Authentication failed. Check the user name" in done.stderr
    assert "wrong-secret" not in done.stderr
    assert len(mailbox.proxy.sent(rb"LOGIN")) == 1


def test_the_secret_reaches_no_log_traceback_or_file(mailbox, caplog, home):
    caplog.set_level(logging.DEBUG)
    mailbox.add(spam(1))
    mailbox.sweep()
    mailbox.proxy.on_command = lambda line: line.split()[0] + b" BAD " + line if b"LOGIN" in line else None
    with pytest.raises(AccountError) as refused:
        mailbox.sweep()
    assert PASSWORD not in caplog.text + "".join(traceback.format_exception(refused.value))
    assert not [file for file in home.rglob("*") if file.is_file() and PASSWORD.encode() in file.read_bytes()]


def test_a_secret_that_the_server_repeats_in_quotes_or_base64_is_hidden(mailbox, monkeypatch):
    monkeypatch.setenv("MAILGUARD_PASSWORD", secret := 'first"second\\third')
    encoded = base64.b64encode(f"\0{mailbox.user}\0{secret}".encode())
    page = b" https://help.example/accounts/answer/185833 "
    mailbox.proxy.on_command = lambda line: (
        line.split()[0] + b" NO " + encoded + page + line if b"LOGIN" in line else None
    )
    with pytest.raises(AccountError, match=r'login: \*{3} https://\S+/185833 \S+ LOGIN \S+ "\*{3}"'):
        mailbox.sweep()


def test_a_password_beyond_ascii(mailbox, monkeypatch):
    monkeypatch.setenv("MAILGUARD_PASSWORD", UMLAUT_PASSWORD)
    mailbox.account = replace(mailbox.account, user="umlaut")
    assert mailbox.sweep().junk == "Junk"
    monkeypatch.setenv("MAILGUARD_PASSWORD", os.fsdecode(UMLAUT_PASSWORD.encode("latin-1")))
    with pytest.raises(AccountError, match="not UTF-8"):
        mailbox.sweep()


def test_where_the_password_comes_from(mailbox, monkeypatch):
    account, kept = mailbox.account, {}
    monkeypatch.setattr(keyring, "set_password", lambda service, name, secret: kept.update({(service, name): secret}))
    monkeypatch.setattr(keyring, "get_password", lambda service, name: kept.get((service, name)))
    assert Credentials(replace(account, password_command="printf ' a b\\r\\nnotes'")).secret() == " a b"
    assert Credentials(account).secret() == PASSWORD
    monkeypatch.delenv("MAILGUARD_PASSWORD")
    with pytest.raises(AccountError, match="no password"):
        Credentials(account).secret()
    typed = Credentials(account, lambda: "typed")
    assert (typed.secret(), typed.remember(), Credentials(account).secret()) == ("typed", True, "typed")


@pytest.mark.parametrize(("command", "outcome"), [("echo hunter2; exit 3", "status 3"), ("true", "printed nothing")])
def test_a_failing_password_command(mailbox, command, outcome):
    with pytest.raises(AccountError, match=outcome) as failed:
        Credentials(replace(mailbox.account, password_command=command)).secret()
    assert "hunter2" not in str(failed.value)


def test_the_token_command_runs_at_every_connect(mailbox, tmp_path):
    def hang_up(tag):
        raise HangUpError(b"* BYE Session invalidated - AccessTokenExpired\r\n")

    mailbox.add(spam(1))
    mailbox.account = replace(mailbox.account, token_command=f"echo {PASSWORD} | tee -a {tmp_path}/runs")
    mailbox.proxy.once(rb"FETCH", hang_up)
    assert mailbox.sweep().moved == 1
    assert len(mailbox.proxy.sent(rb"AUTHENTICATE XOAUTH2")) == len((tmp_path / "runs").read_text().split()) == 2


@pytest.mark.parametrize("starttls", [False, True])
def test_certificates_are_verified(mailbox, starttls):
    port = mailbox.dovecot.plain_port if starttls else mailbox.dovecot.port
    mailbox.account = trusted = replace(mailbox.account, port=port, starttls=starttls)
    assert mailbox.sweep().junk == "Junk"
    for changed in ({"ca_file": None}, {"host": "localhost"}):
        mailbox.account = replace(trusted, **changed)
        with pytest.raises(AccountError, match=r"cannot be trusted.*--ca-file"):
            mailbox.sweep()


def test_wrong_ports_and_files_are_named(mailbox):
    account = mailbox.account
    mailbox.account = replace(account, port=mailbox.dovecot.plain_port)
    with pytest.raises(AccountError, match="try --starttls"):
        mailbox.sweep()
    mailbox.account = replace(account, ca_file="missing.pem")
    with pytest.raises(AccountError, match=r"Cannot use missing\.pem"):
        mailbox.sweep()
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        mailbox.account = replace(account, port=deaf.getsockname()[1])
        with pytest.raises(UnreachableError, match="Check host, port"):
            mailbox.sweep()
    assert mailbox.notices == []


def test_choosing_among_the_configs_accounts(mailbox):
    with pytest.raises(AccountError, match="There is no account"):
        AccountOptions().resolve()
    save_account("work", work := replace(mailbox.account, token_command="true"))
    assert AccountOptions().resolve() == work
    assert AccountOptions(password_command="pass").resolve() == replace(mailbox.account, password_command="pass")
    save_account("my own", own := replace(mailbox.account, user="me"))
    assert AccountOptions("my own").resolve() == own
    for options in (AccountOptions(), AccountOptions("other")):
        with pytest.raises(AccountError, match="--account: work, my own"):
            options.resolve()
    with pytest.raises(AccountError, match="together"):
        AccountOptions(host="127.0.0.1").resolve()


@pytest.mark.parametrize("password", [PASSWORD, "wrong"])
def test_the_first_run_asks_and_saves_an_account_that_works(mailbox, mailguard, home, monkeypatch, password):
    mailbox.add(spam(1))
    monkeypatch.delenv("MAILGUARD_PASSWORD")
    answers = {"IMAP server": "127.0.0.1", "Port": mailbox.proxy.port, "User name": mailbox.user, "Password": password}
    answers |= {"keyring?": "y"} if password == PASSWORD else {}
    keyboard, terminal = pty.openpty()
    arguments = ("imap", "--move-spam", "--ca-file", mailbox.dovecot.certificate)
    with start(*arguments, stdin=terminal, stderr=terminal, start_new_session=True) as process:
        screen = ""
        for question, answer in answers.items():
            while question not in screen and select.select([keyboard], [], [], 45)[0]:
                screen += os.read(keyboard, 4096).decode()
            os.write(keyboard, f"{answer}\n".encode())
        process.communicate()
    os.close(keyboard)
    os.close(terminal)
    assert PASSWORD not in screen + (home / "config.toml").read_text()
    if password == PASSWORD:
        assert (process.returncode, load_config().accounts) == (0, {"main": mailbox.account})
        assert "Put back 1 message" in mailguard("undo", "--yes", env={"MAILGUARD_PASSWORD": PASSWORD}).stdout
    else:
        assert (process.returncode, load_config().accounts) == (1, {})
