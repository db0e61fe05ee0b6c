# SPDX-License-Identifier: MIT
"""Opening users' files, and writing outputs so that no file of theirs is lost."""

import io
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from ..report import Failure

PRIVATE_PREFIX = "npu-run-"
SOURCE_SUFFIXES = {".c", ".cpp", ".cc", ".cxx", ".h", ".hpp", ".s", ".ld", ".v", ".sv", ".tflite",
                   ".c++", ".zip", ".vh", ".svh", ".xpr", ".f", ".mem"}
DATA_SUFFIXES = {".npy", ".csv", ".tsv", ".trace", ".elf", ".bin"}


def open_input(path: Path) -> io.BufferedReader:
    try:
        return open(path, "rb")
    except OSError as error:
        raise Failure("bad-input", f"cannot read {path}: {error.strerror}") from None


def as_argument(path: Path) -> str:
    """A compiler would take a name that starts with - or @ for something else."""
    return os.path.join(".", path) if str(path)[0] in "-@" else str(path)


def _same_file(first: Path, second: Path) -> bool:
    if first.exists() and second.exists():
        return first.is_file() and first.samefile(second)
    return os.path.realpath(first) == os.path.realpath(second)


def check_output(path: Path, others: list[Path], own_suffixes: set[str]) -> None:
    """Refuses, before any work, an output that cannot be written or would destroy something."""
    target = Path(os.path.realpath(path))
    if any(_same_file(path, other) for other in others):
        raise Failure("usage", f"{path} is named twice, and writing it would destroy the other")
    if path.is_file() and path.suffix.lower() in (SOURCE_SUFFIXES | DATA_SUFFIXES) - own_suffixes:
        raise Failure("usage", f"will not overwrite {path}; is the name of an output missing?")
    if path.is_dir():
        raise Failure("bad-output", f"cannot write {path}: it is a folder")
    if not path.exists() and not target.parent.is_dir():
        raise Failure("bad-output", f"cannot write {path}: there is no folder {path.parent}")
    if not os.access(path if path.exists() else target.parent, os.W_OK):
        raise Failure("bad-output", f"cannot write {path}: permission denied")


def is_standard_stream(path: Path) -> bool:
    return str(path).startswith(("/dev/std", "/dev/fd/", "/proc/"))


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A stream whose contents become `path` only if the block raises no exception."""
    try:
        if is_standard_stream(path) or (path.exists() and not path.is_file()):
            with open(path, "ab") as stream:
                yield stream
            return
        target = Path(os.path.realpath(path))
        with tempfile.TemporaryDirectory(prefix=".npu-run-", dir=target.parent) as folder:
            draft = Path(folder, "draft")
            with open(draft, "wb") as stream:
                yield stream
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        raise Failure("bad-output", f"cannot write {path}: {error.strerror}") from None


def write_file(path: Path, contents: bytes) -> None:
    with replacing(path) as stream:
        stream.write(contents)


@contextmanager
def private_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix=PRIVATE_PREFIX) as folder:
        yield Path(folder).resolve()
