import tempfile
from pathlib import Path

import pytest

from delivery.setting import serving, tiny_bundle
from mailguard.bundle import save_bundle


@pytest.fixture
def model(home):
    save_bundle(tiny_bundle(), home / "model")
    return home / "model"


@pytest.fixture
def socket_path():
    """Not in pytest's folder: a socket's path must be short."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        yield Path(folder) / "socket"


@pytest.fixture
def server(model, socket_path):
    with serving("--socket", socket_path) as served:
        yield served


@pytest.fixture(scope="session")
def shared_server():
    """For tests that change nothing. It listens where it does by default."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        save_bundle(tiny_bundle(), Path(folder) / "model")
        with serving(env={"MAILGUARD_HOME": folder}) as served:
            yield served
