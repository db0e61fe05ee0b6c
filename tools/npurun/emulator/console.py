# SPDX-License-Identifier: MIT
"""The guest's serial port.

Output goes through a file. A pipe could fill, and a guest that polls a stalled UART would count
different cycles on a busy host.
"""

import contextlib
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from ..report import say

OUTPUT_LIMIT = 1 << 20

Output = Callable[[bytes], None]
Input = bool | Iterable[bytes]  # True for standard input


def to_stdout(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def to_stderr(data: bytes) -> None:
    sys.stderr.buffer.write(data)
    sys.stderr.buffer.flush()


def _may_read_stdin() -> bool:
    """A job in the background would be stopped for reading the terminal."""
    try:
        return not os.isatty(0) or os.tcgetpgrp(0) == os.getpgrp()
    except OSError:
        return False


def standard_input() -> Iterator[bytes]:
    # No standard input is the same as an empty one.
    with contextlib.suppress(OSError):
        while _may_read_stdin() and (data := os.read(0, 4096)):
            yield data


class Console:
    def __init__(self, folder: Path, output: Output, takes_input: Input) -> None:
        self._typed = standard_input() if takes_input is True else takes_input or []
        self._output = output
        self._file = open(folder / "console", "w+b", buffering=0)
        self._room = OUTPUT_LIMIT
        self._input: int | None = None
        chardev = "file,id=console,path=console,append=on"
        if takes_input:
            os.mkfifo(folder / "keyboard")
            self._input = os.open(folder / "keyboard", os.O_RDWR)
            chardev += ",input-path=keyboard"
        self.arguments = ["-chardev", chardev, "-serial", "chardev:console"]

    def __enter__(self) -> "Console":
        return self

    def __exit__(self, *exception: object) -> None:
        self._file.close()

    def start_input(self) -> None:
        if self._input is not None:
            threading.Thread(target=self._copy_input, args=[self._input], daemon=True).start()

    def _copy_input(self, keyboard: int) -> None:
        for data in self._typed:
            os.write(keyboard, data)

    def relay(self) -> None:
        if self._room < 0:
            self._file.truncate(0)
            return
        if data := self._file.read(self._room + 1):
            self._output(data[:self._room])
            self._room -= len(data)
        if self._room < 0:
            say(f"the guest has printed {OUTPUT_LIMIT >> 20} MiB; the rest is dropped")
