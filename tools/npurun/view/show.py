# SPDX-License-Identifier: MIT
"""From trace files to a page or a VCD file."""

from pathlib import Path

from ..formats import files
from ..report import Failure, Json, say
from . import page, vcd
from .recording import Recording, record

MOST_TRACES = 4

Window = tuple[int | None, int | None]


def _is_vcd(path: Path) -> bool:
    return path.suffix.lower() == ".vcd"


def _write(recordings: list[Recording], path: Path) -> None:
    with files.replacing(path) as stream:
        if _is_vcd(path):
            vcd.write(recordings[0], stream)
        else:
            stream.write(page.html(recordings))
    say(f"wrote {path}")


def show_run(trace: Path, title: str, window: Window, findings: list[Json], path: Path) -> None:
    """The user has waited for the run, so a trace past the limit is cut and not refused."""
    try:
        recording = record(trace, title, *window)
    except Failure as failure:
        say(f"{path} is not written: {failure}")  # the run's own result still stands
        return
    if recording.cut_short:
        say(f"only the beginning is shown: {recording.limit_advice()}")
    sources = {(found["kind"], found["cycle"]): found["source"] for found in findings}
    for finding in recording.findings:
        finding["source"] = sources.get((finding["kind"], recording.start + finding["cycle"]))
    _write([recording], path)


def show_traces(traces: list[Path], window: Window, path: Path, depths: dict[str, int]) -> None:
    most = 1 if _is_vcd(path) else MOST_TRACES
    if len(traces) > most:
        raise Failure("usage", f"{path} can hold at most {most} of those traces")
    recordings = []
    for trace in traces:
        recordings.append(record(trace, str(trace), *window, depths))
        if recordings[-1].cut_short:
            raise Failure("bad-input", recordings[-1].limit_advice())
    _write(recordings, path)
