"""The user's TOML file."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

from mailguard import home
from mailguard.errors import ConfigError


@dataclass(frozen=True)
class Config:
    """`allow` and `block` hold addresses and domains, in lower case and without a leading @."""

    mail: tuple[Path, ...] = ()
    allow: frozenset[str] = frozenset()
    block: frozenset[str] = frozenset()


def load_config() -> Config:
    path = home.config_file()
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return Config()
    except (OSError, ValueError) as error:
        raise ConfigError(f"Cannot read {path}: {error}. Correct the file.") from error
    return Config(
        mail=tuple(Path(entry).expanduser() for entry in table.get("mail", ())),
        allow=frozenset(entry.lower().lstrip("@") for entry in table.get("allow", ())),
        block=frozenset(entry.lower().lstrip("@") for entry in table.get("block", ())),
    )
