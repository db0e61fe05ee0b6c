# SPDX-License-Identifier: MIT
"""Built things, kept under a name that a hash of their ingredients decides."""

import fcntl
import functools
import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from .. import paths

# A checkout builds here, and an installation comes with this filled.
SHIPPED = paths.BUILD / "cache"


def digest(parts: Iterable[bytes | str]) -> str:
    result = hashlib.sha256()
    for part in parts:
        data = os.fsencode(part)
        result.update(len(data).to_bytes(8, "little") + data)
    return result.hexdigest()[:16]


@functools.cache
def _last_resort() -> "tempfile.TemporaryDirectory[str]":
    """Kept by the cache of this function, so it lasts until the process ends."""
    return tempfile.TemporaryDirectory(prefix="npu-run-")


def _writable_folder() -> Path:
    home = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")) / "npu-run"
    in_checkout = (paths.ROOT / "Makefile").exists()
    for folder in [SHIPPED, home] if in_checkout else [home]:
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError:
            continue
        if os.access(folder, os.W_OK):
            return folder.resolve()
    return Path(_last_resort().name)


def cached(name: str, build: Callable[[Path], None]) -> Path:
    """The folder of that name. If there is none yet, `build` fills one."""
    if (SHIPPED / name).is_dir():
        return SHIPPED / name
    folder = _writable_folder() / name
    if not folder.is_dir():
        with open(f"{folder}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not folder.is_dir():
                draft = Path(f"{folder}.draft")
                shutil.rmtree(draft, ignore_errors=True)
                draft.mkdir()
                build(draft)
                draft.rename(folder)
    return folder
