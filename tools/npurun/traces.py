# SPDX-License-Identifier: MIT
"""Feeding a user's trace file to one of the C tools."""

import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from . import files
from .report import Failure

CHUNK = 1 << 20


def pipe_trace(path: Path, command: Sequence[str | Path]) -> list[list[str]]:
    """Returns the tool's output as lines of fields. The tool sees plain UTF-8 with new lines."""
    blank = True
    with files.open_input(path) as stream, tempfile.TemporaryFile() as output:
        text = files.as_text(stream)
        with subprocess.Popen(command, bufsize=0, stdin=subprocess.PIPE, stdout=output) as tool:
            assert tool.stdin
            try:
                while chunk := text.read(CHUNK):
                    blank = blank and not chunk.strip()
                    tool.stdin.write(chunk.replace("\ufeff", "").replace("\xa0", " ").encode())
            except BrokenPipeError:
                pass  # the tool has seen enough, and says why
        output.seek(0)
        lines = [line.split("\t") for line in output.read().decode(errors="replace").split("\n")]
    if blank:
        raise Failure("bad-input", f"{path} is empty")
    for fields in lines:
        if fields[0] == "malformed":
            raise Failure("bad-input", f"{path}:{fields[1]}: {fields[2]}")
    if tool.returncode:
        raise Failure("emulator", f"{Path(command[0]).name} failed (status {tool.returncode})")
    return lines
