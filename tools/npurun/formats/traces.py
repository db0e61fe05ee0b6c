# SPDX-License-Identifier: MIT
"""Feeding a user's trace file to one of the C tools."""

import contextlib
import signal
import subprocess
import tempfile
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import TextIO

from . import files
from ..report import LIMIT, Failure

CHUNK = 1 << 20


def _feed(text: TextIO, tool: "subprocess.Popen[bytes]") -> bool:
    """True if the text is blank."""
    assert tool.stdin
    blank = True
    with tool.stdin, contextlib.suppress(BrokenPipeError):  # the tool may have seen enough
        while chunk := text.read(CHUNK):
            blank = blank and not chunk.strip()
            tool.stdin.write(chunk.replace("\ufeff", "").replace("\xa0", " ").encode())
    return blank


def pipe_trace(path: Path, command: Sequence[str | Path], seconds: float | None = None
               ) -> list[list[str]]:
    """Returns the tool's output as lines of fields. The tool sees plain UTF-8 with new lines."""
    with files.open_input(path) as stream, tempfile.TemporaryFile() as output:
        with subprocess.Popen(command, bufsize=0, stdin=subprocess.PIPE, stdout=output) as tool:
            # A user's RTL can loop for ever.
            watchdog = threading.Timer(seconds or threading.TIMEOUT_MAX, tool.kill)
            watchdog.start()
            try:
                blank = _feed(files.as_text(stream), tool)
                tool.wait()
                if seconds and tool.returncode == -signal.SIGKILL:
                    raise Failure("timeout", f"{path} timed out after {seconds:g} s", LIMIT)
            finally:
                watchdog.cancel()
                tool.kill()
        output.seek(0)
        lines = [line.split("\t") for line in output.read().decode(errors="replace").split("\n")]
    if blank:
        raise Failure("bad-input", f"{path} is empty")
    for fields in lines:
        if fields[0] == "malformed":
            raise Failure("bad-input", f"{path}:{fields[1]}: {fields[2]}")
        if fields[0] == "cannot-start":
            raise Failure("bad-input", f"cannot start the RTL: {fields[1]}")
    if tool.returncode:
        raise Failure("emulator", f"{Path(command[0]).name} failed (status {tool.returncode})")
    return lines
