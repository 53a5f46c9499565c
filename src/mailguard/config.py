"""The user's TOML file."""

import json
import os
import re
import tomllib
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from mailguard import home
from mailguard.errors import ConfigError

FORMAT_VERSION = 1

_KEYS = {"version": int, "mail": list, "allow": list, "block": list, "accounts": dict}
_ACCOUNT_KEYS = {
    "host": str,
    "user": str,
    "port": int,
    "password_command": str,
    "token_command": str,
    "starttls": bool,
    "ca_file": str,
    "folders": list,
    "junk": str,
}
_KINDS: dict[type, str] = {
    str: "text in quotes",
    int: "a whole number",
    bool: "true or false",
    list: "a list of texts in square brackets",
    dict: "a table",
}
_BACKSLASH_ADVICE = "A path with backslashes needs single quotes: 'C:\\Mail'."
_SENDER = re.compile(r"([^\s@<>,;*]*@)?[\w-]+(\.[\w-]+)*")


@dataclass(frozen=True)
class Account:
    """How to reach an IMAP account. It never holds the secret."""

    host: str
    user: str
    port: int | None = None
    password_command: str | None = None
    token_command: str | None = None
    starttls: bool = False
    ca_file: str | None = None
    folders: tuple[str, ...] = ()
    junk: str | None = None

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[\w-]{1,63}(\.[\w-]{1,63})*\.?|[0-9a-fA-F]*:[0-9a-fA-F]*:[0-9a-fA-F:.]*", self.host):
            raise ConfigError(f"The host {self.host!r} is not a bare name such as imap.example.com. Correct it.")
        if self.port is not None and not 0 < self.port < 2**16:
            raise ConfigError(f"The port {self.port} is not between 1 and 65535. Correct it.")
        if self.starttls and self.port == 993:
            raise ConfigError("Port 993 speaks TLS from the start, so STARTTLS would hang. Drop one of the two.")
        if self.password_command and self.token_command:
            raise ConfigError("An account cannot have both a password command and a token command. Choose one.")

    @property
    def address(self) -> str:
        """Names the account in the journal and the keyring. Both standard ports lead to the same mail."""
        port = "" if self.port in (None, 143, 993) else f":{self.port}"
        return f"imap://{self.user}@{self.host.lower()}{port}"


@dataclass(frozen=True)
class Config:
    """`allow` and `block` hold addresses and domains, in lower case and without a leading @."""

    mail: tuple[Path, ...] = ()
    allow: frozenset[str] = frozenset()
    block: frozenset[str] = frozenset()
    accounts: Mapping[str, Account] = field(default_factory=dict)


def load_config() -> Config:
    path = home.config_file()
    if not path.exists() and (misnamed := path.with_suffix(".toml.txt")).exists():
        raise ConfigError(f"{misnamed} has the ending that Notepad adds. Rename it to {path.name}.")
    return _parse(_text(path), path)


def save_account(name: str, account: Account) -> None:
    """Add a table at the end of the file, which keeps the user's comments and layout."""
    path = home.config_file()
    settings = [f"{key} = {_toml(value)}" for key, value in asdict(account).items() if value]
    heading = f"[accounts.{name if re.fullmatch(r'[A-Za-z0-9_-]+', name) else _toml(name)}]"
    addition = "\n".join(["", heading, *settings, ""])
    if not (before := _text(path)):
        addition = f"version = {FORMAT_VERSION}\n{addition}"
    _parse(before + addition, path)
    try:
        home.create_private(path)
        with path.open("a", encoding="utf-8") as file:
            file.write(addition)
    except OSError as error:
        raise ConfigError(f"Cannot write {path}: {error.strerror}. Check its permissions.") from error


def _toml(value: object) -> str:
    """JSON's strings, numbers, booleans and arrays are also TOML's."""
    return json.dumps(value, ensure_ascii=False)


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        return ""
    except UnicodeDecodeError as error:
        raise ConfigError(f"{path} is not UTF-8 text. Save it again with the encoding UTF-8.") from error
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from error


def _parse(text: str, path: Path) -> Config:
    try:
        return _config(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(f"{path} is not valid TOML: {error}. {_syntax_advice(text, str(error))}") from error
    except ConfigError as error:
        raise ConfigError(f"{path}: {error}") from error


def _syntax_advice(text: str, complaint: str) -> str:
    """The line itself is not quoted, in case it holds a secret."""
    number = re.search(r"at line (\d+)", complaint)
    line = text.split("\n")[int(number[1]) - 1] if number else ""
    if "\0" in text:
        return "Save it again with the encoding UTF-8."
    if re.search("[“”„‘’]", line):
        return 'Replace the curly quotes with straight ones (").'
    if re.search("[\u00a0\u200b\u3000\ufeff]", line):
        return "That line holds an invisible character, such as a no-break space. Type it again."
    if line.startswith("```"):
        return "Remove the ``` lines that were copied with the example."
    if "\\" in line:
        return _BACKSLASH_ADVICE
    return 'Write each setting as key = "text", 993, true or ["a", "list"].'


def _config(table: dict[str, Any]) -> Config:
    # A newer format may have keys that are unknown here, so this comes first.
    if isinstance(version := table.get("version"), int) and version > FORMAT_VERSION:
        raise ConfigError(f"Its version is {version}, and this mailguard reads {FORMAT_VERSION}. Upgrade mailguard.")
    _check(table, _KEYS, "")
    return Config(
        mail=tuple(Path(_expand(entry)) for entry in table.get("mail", ())),
        allow=_senders(table, "allow"),
        block=_senders(table, "block"),
        accounts={name: _account(name, settings) for name, settings in table.get("accounts", {}).items()},
    )


def _account(name: str, table: Any) -> Account:
    if not isinstance(table, dict):
        raise ConfigError(f"accounts.{name} is not a table. Put each account under a heading [accounts.NAME].")
    _check(table, _ACCOUNT_KEYS, f"accounts.{name}.")
    for key in ("host", "user"):
        if not table.get(key):
            raise ConfigError(f"accounts.{name} has no {key}. Add it.")
    ca_file = table.get("ca_file") and _expand(table["ca_file"])
    return replace(Account(**table), folders=tuple(table.get("folders", ())), ca_file=ca_file)


def _check(table: dict[str, Any], kinds: Mapping[str, type], prefix: str) -> None:
    for key, value in table.items():
        if key not in kinds:
            raise ConfigError(f"Unknown key {prefix}{key}. {_key_advice(key, kinds)}")
        if type(value) is not kinds[key]:
            raise ConfigError(f"{prefix}{key} must be {_KINDS[kinds[key]]}, not {_kind(value)}. Correct it.")
        if isinstance(value, str) and "\u00a0" in value:
            raise ConfigError(f"{prefix}{key} holds a no-break space, as text from a web page may. Type it again.")
        for entry in value if isinstance(value, list) else ():
            if not isinstance(entry, str) or not entry.strip():
                wrong = "an empty text" if isinstance(entry, str) else _kind(entry)
                raise ConfigError(f"Each entry of {prefix}{key} must be {_KINDS[str]}, not {wrong}. Correct it.")


def _kind(value: object) -> str:
    return {float: "a decimal number", list: "a list"}.get(type(value)) or _KINDS.get(type(value), "a date or time")


def _key_advice(key: str, known: Iterable[str]) -> str:
    from difflib import get_close_matches

    if key.lower() in ("password", "pass", "token", "secret"):
        return "Secrets do not belong in this file: use password_command, token_command or the keyring."
    if close := get_close_matches(key.lower(), [*_KEYS, *_ACCOUNT_KEYS], n=1):
        if close[0] in known:
            return f"Did you mean {close[0]}?"
        place = "above the first [heading]" if close[0] in _KEYS else "under a heading [accounts.NAME]"
        return f"The key {close[0]} belongs {place}."
    return f"Choose from {', '.join(known)}."


def _senders(table: dict[str, Any], key: str) -> frozenset[str]:
    """An entry that could never match is an error: the user would rely on it in vain."""
    senders = set()
    for entry in table.get(key, ()):
        sender = unicodedata.normalize("NFC", entry).strip().lower().removeprefix("*@").removeprefix("*.").lstrip("@.")
        if not _SENDER.fullmatch(sender):
            raise ConfigError(f'{entry!r} in {key} is not one address or domain. Write "a@b.example" or "b.example".')
        senders.add(sender)
    return frozenset(senders)


def _expand(path: str) -> str:
    """A relative path starts at the config file, so that it means the same wherever mailguard is run."""
    if not path.isprintable():
        raise ConfigError(f"The path {path!r} holds a control character. {_BACKSLASH_ADVICE}")
    # Unlike Path.expanduser, this does not raise for an unknown ~user.
    return str(home.config_file().parent / os.path.expanduser(os.path.expandvars(path)))  # noqa: PTH111
