# SPDX-License-Identifier: MIT
"""From the command line to an exit status, with every failure as one message."""

import importlib
import json
import os
import signal
import sys
from pathlib import Path
from types import FrameType

from . import paths
from .commands.arguments import Parser
from .formats import files
from .report import CANNOT_RUN, Failure, Report, say

# Each command, and its module in commands/.
COMMANDS = {"suite": "suite", "matmul": "matmul", "exec": "execute", "image": "image",
            "infer": "infer", "demo": "demo", "replay": "replay", "view": "view", "bench": "bench",
            "init": "init", "calibrate": "calibrate", "grade": "grade"}


class Interrupted(BaseException):
    """A signal, raised as an exception so that QEMU and temporary files are cleaned up."""


def _interrupt(number: int, frame: FrameType | None) -> None:
    signal.signal(number, signal.SIG_IGN)
    raise Interrupted(number)


def _checked_report_path(arguments: list[str], option: str) -> Path | None:
    """A report is written even when the rest of the command line is wrong, so it is checked
    against every other word of it."""
    parser = Parser("", add_help=False)
    parser.add_argument(option, dest="path", type=Path)
    path: Path | None = parser.parse_known_args(arguments)[0].path
    if path:
        others = [Path(word) for before, word in zip(arguments, arguments[1:])
                  if before != option and os.path.isfile(word)]
        files.check_output(path, others, set())
    return path


def _write_reports(report: Report, json_file: Path | None, junit_file: Path | None) -> None:
    if junit_file:
        from .formats import junit

        files.write_file(junit_file, junit.from_report(report.as_json()))
    if json_file and report.is_written:
        files.write_file(json_file, (json.dumps(report.as_json(), indent=2) + "\n").encode())


def _run(words: list[str], report: Report) -> None:
    name, *words = words if words and not words[0].startswith("-") else ["suite", *words]
    if name not in COMMANDS:
        raise Failure("usage", f"there is no command '{name}'; "
                      f"choose from {', '.join(COMMANDS)} and qemu")
    command = importlib.import_module(f"npurun.commands.{COMMANDS[name]}")
    parser = Parser(name)
    command.add_arguments(parser)
    parser.add_argument("--json", type=Path, metavar="FILE", help="write a report, also on failure")
    arguments = parser.parse(words)
    if os.environ.get("NPU_SET_UP_FAILED"):
        raise Failure("set-up", "the set-up failed; the reason is above")
    command.run(arguments, report)
    sys.stdout.flush()


def _become_qemu(arguments: list[str]) -> int:
    if not os.environ.get("NPU_SET_UP_FAILED"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        try:
            os.execv(paths.QEMU, [str(paths.QEMU), *arguments])
        except OSError as error:
            say(f"cannot run {paths.QEMU}: {error.strerror}")
    return CANNOT_RUN


def main(arguments: list[str]) -> int:
    first = arguments[0] if arguments else ""
    if first in ("-h", "--help", "help"):
        print((paths.PACKAGE / "usage.txt").read_text(), end="")
        return 0
    if first == "--version":
        print("npu-run", (paths.ROOT / "VERSION").read_text().strip())
        return 0
    if first == "qemu":
        return _become_qemu(arguments[1:])

    # A file's name need not be valid in the locale's encoding.
    getattr(sys.stdout, "reconfigure")(errors="backslashreplace")
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, _interrupt)
    report = Report()
    json_file = junit_file = None
    try:
        json_file = _checked_report_path(arguments, "--json")
        junit_file = _checked_report_path(arguments, "--junit")
        _run(arguments, report)
    except Failure as failure:
        report.fail(failure.status, failure.reason, str(failure))
    except Interrupted as interruption:
        report.fail(128 + interruption.args[0], "interrupted")
    except BrokenPipeError:
        report.fail(128 + signal.SIGPIPE, "interrupted")
    except ImportError as error:
        report.fail(CANNOT_RUN, "set-up", f"{sys.executable} lacks the module {error.name}")
    except (OSError, MemoryError) as error:
        report.fail(CANNOT_RUN, "host-error", str(error) or "out of memory")

    try:
        sys.stdout.flush()
    except OSError:
        # Otherwise Python tries again as it exits, and prints a second error.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    try:
        _write_reports(report, json_file, junit_file)
    except Failure as failure:
        report.fail(failure.status, failure.reason, str(failure))
    return report.status
