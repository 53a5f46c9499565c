"""Where the user's files live: the platform's usual folders, or all under MAILGUARD_HOME."""

import os
from pathlib import Path

import platformdirs


def config_file() -> Path:
    return (_chosen() or platformdirs.user_config_path("mailguard")) / "config.toml"


def data_folder() -> Path:
    return _chosen() or platformdirs.user_data_path("mailguard")


def state_file() -> Path:
    return data_folder() / "state.sqlite"


def model_folder() -> Path:
    return data_folder() / "model"


def create_private(file: Path) -> None:
    """Make sure that `file` exists; it and its folder are made readable by their owner only."""
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not file.exists():
        file.touch(mode=0o600)


def _chosen() -> Path | None:
    chosen = os.environ.get("MAILGUARD_HOME")
    return Path(chosen).expanduser() if chosen else None
