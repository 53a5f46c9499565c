"""A model folder: ONNX files, NumPy arrays and a JSON manifest. Never a pickle."""

import io
import json
import os
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import mailguard_models
from mailguard import home
from mailguard.arrays import Flags
from mailguard.errors import ModelError
from mailguard.fusion import Calibration, Decision, Vote
from mailguard.message import Message

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
SHIPPED = Path(mailguard_models.__file__).parent / "bundle"


@dataclass(frozen=True)
class Part:
    """One trained detector. `exact_network` is `network` without its 8-bit layers, for close calls."""

    settings: Mapping[str, Any] = field(default_factory=dict)
    arrays: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    network: bytes | None = None
    calibration: Calibration = field(default_factory=Calibration)
    exact_network: bytes | None = None


@dataclass(frozen=True)
class Bundle:
    """Trained detectors, the methods that can be asked of them, and notes on data used and figures measured."""

    parts: Mapping[str, Part]
    decisions: Mapping[str, Decision]
    default_method: str
    notes: Mapping[str, Any] = field(default_factory=dict)
    seen: NDArray[np.uint32] = field(default_factory=lambda: np.empty(0, np.uint32))
    """The `short_fingerprints` of what it was fitted on, so that it is never tested on the same mail unawares."""

    def has_seen(self, messages: Sequence[Message]) -> Flags:
        return np.isin(short_fingerprints(messages), self.seen)


def short_fingerprints(messages: Sequence[Message]) -> NDArray[np.uint32]:
    return np.array([int(message.fingerprint[:8], 16) for message in messages], dtype=np.uint32)


def active_folder() -> Path:
    """The user's own model if they have trained one, else the shipped one."""
    return home.model_folder() if (home.model_folder() / MANIFEST).exists() else SHIPPED


def load_bundle(folder: Path) -> Bundle:
    if not (folder / MANIFEST).is_file():
        raise ModelError(f"There is no model in {folder}. Make one with `mailguard train --model {folder}`.")
    try:
        while True:
            manifest = (folder / MANIFEST).read_bytes()
            try:
                return _read(folder, json.loads(manifest))
            except FileNotFoundError:
                if manifest == (folder / MANIFEST).read_bytes():  # else a training has just swapped it
                    raise
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise ModelError(f"The model in {folder} is broken ({error}). Delete that folder or train again.") from error


def check_writable(folder: Path) -> None:
    """Refuse a place where `save_bundle` would fail or mix a model into other files, before training starts."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise ModelError(f"Cannot write a model to {folder}: {nearest} is not a writable folder. Choose another.")
    if folder.exists() and not (folder / MANIFEST).exists() and set(folder.iterdir()) - set(_stored_files(folder)):
        raise ModelError(f"{folder} holds other files than a model. Choose a new or empty folder.")


def save_bundle(bundle: Bundle, folder: Path) -> None:
    """Write the weights beside the old ones, named by checksum, then swap the manifest in one atomic step."""
    check_writable(folder)
    files: dict[str, bytes] = {}

    def store(name: str, suffix: str, content: bytes) -> str:
        file_name = f"{name}.{_checksum(content)}.{suffix}"
        files[file_name] = content
        return file_name

    parts = {
        name: {
            "calibration": asdict(part.calibration),
            "network": part.network and store(name, "onnx", part.network),
            "arrays": {key: store(f"{name}-{key}", "npy", _array_bytes(array)) for key, array in part.arrays.items()},
            "settings": part.settings,
        }
        | ({"exact_network": store(f"{name}-exact", "onnx", part.exact_network)} if part.exact_network else {})
        for name, part in bundle.parts.items()
    }
    manifest = {
        "format_version": FORMAT_VERSION,
        "default_method": bundle.default_method,
        "decisions": {name: asdict(decision) for name, decision in bundle.decisions.items()},
        "notes": bundle.notes,
        "seen": store("seen", "npy", _array_bytes(bundle.seen)),
        "parts": parts,
    }
    files[MANIFEST] = json.dumps(manifest, indent=1).encode()
    try:
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.mkdir(mode=0o700, exist_ok=True)
        for name, content in files.items():
            with _replacing(folder / name) as file:
                file.write(content)
        for stale in _stored_files(folder):
            if stale.name not in files:
                stale.unlink()
    except OSError as error:
        raise ModelError(f"Cannot write the model to {folder}: {error.strerror}. Fix that and train again.") from error


def _read(folder: Path, manifest: dict[str, Any]) -> Bundle:
    if manifest["format_version"] > FORMAT_VERSION:
        raise ModelError(f"The model in {folder} was made by a newer mailguard. Upgrade mailguard.")

    def content(name: str) -> bytes:
        stored = (folder / name).read_bytes()
        if _checksum(stored) != name.split(".")[-2]:
            raise ValueError(f"{name} has been changed or cut short")
        return stored

    parts = {
        name: Part(
            settings=part["settings"],
            arrays={key: np.load(io.BytesIO(content(file))) for key, file in part["arrays"].items()},
            network=part["network"] and content(part["network"]),
            calibration=Calibration(**part["calibration"]),
            exact_network=content(part["exact_network"]) if "exact_network" in part else None,
        )
        for name, part in manifest["parts"].items()
    }
    decisions = {
        method: Decision(**decision | {"votes": {name: Vote(**vote) for name, vote in decision["votes"].items()}})
        for method, decision in manifest["decisions"].items()
    }
    if missing := {name for decision in decisions.values() for name in decision.votes} - set(parts):
        raise ValueError(f"it lacks {', '.join(sorted(missing))}")
    seen = np.load(io.BytesIO(content(manifest["seen"])))
    return Bundle(parts, decisions, manifest["default_method"], manifest["notes"], seen)


def _stored_files(folder: Path) -> list[Path]:
    checksum = "[0-9a-f]" * 8
    patterns = (f"*.{checksum}.onnx", f"*.{checksum}.npy", "*.mailguard-partial")
    return [path for pattern in patterns for path in folder.glob(pattern)]


@contextmanager
def _replacing(path: Path) -> Iterator[io.BufferedWriter]:
    partial = path.with_name(f"{path.name}.mailguard-partial")
    home.create_private(partial)
    with partial.open("wb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)


def _checksum(content: bytes) -> str:
    return f"{zlib.crc32(content):08x}"


def _array_bytes(array: NDArray[Any]) -> bytes:
    stored = io.BytesIO()
    np.save(stored, array, allow_pickle=False)
    return stored.getvalue()
