from pathlib import Path

import pytest

from mailguard.config import Account, Config, load_config, save_account
from mailguard.errors import ConfigError

SAMPLE = """version = 1
mail = ["~/Mail"]
allow = ["Ann@Friends.example", " @bank.example "]
block = ["*.spam.example"]

[accounts.work]
host = "imap.work.example"
user = "jörg"
port = 143
starttls = true
folders = ["INBOX", "Büro"]
"""
ACCOUNT = '[accounts.a]\nhost = "h.example"\nuser = "u"\n'


@pytest.fixture
def file(home):
    home.mkdir()
    return home / "config.toml"


def test_no_file_is_an_empty_config():
    assert load_config() == Config()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_as_editors_save_it(file, encoding, line_end):
    file.write_bytes(SAMPLE.replace("\n", line_end).encode(encoding))
    assert load_config() == Config(
        mail=(Path.home() / "Mail",),
        allow=frozenset({"ann@friends.example", "bank.example"}),
        block=frozenset({"spam.example"}),
        accounts={"work": Account("imap.work.example", "jörg", 143, starttls=True, folders=("INBOX", "Büro"))},
    )


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_another_encoding_is_named(file, encoding):
    file.write_bytes(SAMPLE.encode(encoding))
    with pytest.raises(ConfigError, match="encoding UTF-8"):
        load_config()


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("alow = []", "Unknown key alow. Did you mean allow?"),
        ("Block = []", "Did you mean block?"),
        ("[account.a]", "Did you mean accounts?"),
        ("colour = 1", "Choose from version, mail, allow, block, accounts."),
        (ACCOUNT + 'password-command = "x"', "accounts.a.password-command. Did you mean password_command?"),
        (ACCOUNT + "allow = []", "allow belongs above the first [heading]"),
        ('host = "h"', "host belongs under a heading [accounts.NAME]"),
        ('[accounts]\nhost = "h"', "Put each account under a heading"),
        (ACCOUNT + 'password = "hunter2"', "Secrets do not belong in this file"),
        ('allow = "a.example"', "allow must be a list of texts in square brackets, not text in quotes"),
        ("block = [1]", "Each entry of block must be text in quotes, not a whole number"),
        ('mail = [""]', "not an empty text"),
        (ACCOUNT + 'port = "993"', "accounts.a.port must be a whole number, not text in quotes"),
        (ACCOUNT + "port = true", "must be a whole number, not true or false"),
        (ACCOUNT + "port = 99999", "between 1 and 65535"),
        (ACCOUNT + "port = 993\nstarttls = true", "Drop one of the two"),
        (ACCOUNT + 'starttls = "false"', "must be true or false"),
        (ACCOUNT + 'password_command = "a"\ntoken_command = "b"', "Choose one"),
        (ACCOUNT.replace("h.example", "imaps://h.example"), "not a bare name"),
        (ACCOUNT.replace("h.example", "h.example:993"), "not a bare name"),
        ('[accounts.a]\nhost = "h"', "accounts.a has no user"),
        ('allow = ["a.example, b.example"]', "is not one address or domain"),
        ('allow = ["Ann <ann@a.example>"]', "is not one address or domain"),
        ("version = 2\nnovelty = 1", "Upgrade mailguard"),
        ("allow = [“a.example”]", "curly quotes"),
        ("allow\u00a0= []", "no-break space"),
        (ACCOUNT + 'password_command = "pass\u00a0show"', "password_command holds a no-break space"),
        ("```toml\nallow = []\n```", "Remove the ``` lines"),
        (r'mail = ["C:\Users\ann"]', "single quotes"),
        (r'mail = ["C:\temp\new"]', "single quotes"),
        ("\npassword = hunter2", "line 2"),
    ],
)
def test_a_mistake_is_one_line_with_the_file_and_the_cure(file, text, complaint):
    file.write_text(text, encoding="utf-8")
    with pytest.raises(ConfigError) as refused:
        load_config()
    message = str(refused.value)
    assert complaint in message
    assert (str(file) in message, "\n" in message, "hunter2" in message) == (True, False, False)


def test_an_accent_typed_apart_from_its_letter(file):
    file.write_text('allow = ["bu\u0308ro.example"]', encoding="utf-8")
    assert load_config().allow == {"büro.example"}


def test_notepads_extra_ending_is_not_passed_over(file):
    file.with_name("config.toml.txt").write_text(SAMPLE, encoding="utf-8")
    with pytest.raises(ConfigError, match="Rename it"):
        load_config()


def test_a_relative_path_starts_at_the_file(file):
    file.write_text(ACCOUNT + 'ca_file = "bridge.pem"')
    assert load_config().accounts["a"].ca_file == str(file.parent / "bridge.pem")


def test_a_saved_account_reads_back_and_keeps_the_rest(file):
    account = Account("h.example", 'DOMAIN\\"jörg"', 1143, password_command="pass show 'a b'", starttls=True)
    file.write_text('allow = ["a.example"]  # my bank')
    save_account("at home", account)
    assert load_config() == Config(allow=frozenset({"a.example"}), accounts={"at home": account})
    assert "# my bank" in file.read_text(encoding="utf-8")


def test_a_new_file_is_private_and_has_a_version(home):
    save_account("main", Account("h.example", "u"))
    assert (home / "config.toml").read_text().startswith("version = 1\n")
    assert (home / "config.toml").stat().st_mode & 0o077 == 0
