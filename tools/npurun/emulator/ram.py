# SPDX-License-Identifier: MIT
"""The guest's RAM as a file, through which jobs get their input and return their results."""

from pathlib import Path

from ..definitions import MIB, RAM_BASE

DEFAULT_SIZE = 128 * MIB
# QEMU puts the device tree in the last 2 MiB of RAM.
DEVICE_TREE_ROOM = 4 * MIB


class Ram:
    def __init__(self, folder: Path, end: int = RAM_BASE) -> None:
        needed = end - RAM_BASE + DEVICE_TREE_ROOM
        self.size = max(DEFAULT_SIZE, needed + -needed % MIB)
        self.path = folder / "ram"
        with open(self.path, "wb") as file:
            file.truncate(self.size)

    def write(self, address: int, data: bytes) -> None:
        with open(self.path, "r+b") as file:
            file.seek(address - RAM_BASE)
            file.write(data)

    def read(self, address: int, length: int) -> bytes:
        with open(self.path, "rb") as file:
            file.seek(address - RAM_BASE)
            return file.read(length)
