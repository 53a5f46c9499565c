import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Every test has a mailguard home and a user's home of its own. The first does not exist yet."""
    user = tmp_path_factory.mktemp("user")
    monkeypatch.setenv("HOME", str(user))
    monkeypatch.setenv("MAILGUARD_HOME", str(user / "mailguard"))
    monkeypatch.delenv("MAIL", raising=False)
    return user / "mailguard"


@pytest.fixture(scope="session")
def data():
    folder = os.environ.get("MAILGUARD_DATA")
    if not folder:
        pytest.skip("set MAILGUARD_DATA to the folder of the unpacked public data sets")
    return Path(folder)


@pytest.fixture(scope="session")
def mailguard():
    """Run the real command. Its output comes back as text."""

    def run(*arguments, stdin=b"", env=None):
        done = subprocess.run(
            [sys.executable, "-m", "mailguard_cli", *map(str, arguments)],
            input=stdin,
            capture_output=True,
            env=os.environ | (env or {}),
        )
        return subprocess.CompletedProcess(done.args, done.returncode, done.stdout.decode(), done.stderr.decode())

    return run
