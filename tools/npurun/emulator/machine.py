# SPDX-License-Identifier: MIT
"""One run of QEMU: its command line, its RAM, and the process from start to end."""

import ctypes
import json
import select
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from .. import paths
from ..build import guest
from ..rtl import verilator
from . import debugger
from .console import Console, to_stderr
from ..options import Options
from ..diagnose.outcome import Outcome
from ..report import Failure, Json

DEFAULT_RAM = 128 * guest.MIB
# QEMU puts the device tree in the last 2 MiB of RAM.
DEVICE_TREE_ROOM = 4 * guest.MIB
POLL_SECONDS = 0.02
SECONDS_TO_STOP = 10
# So slow a host that the time-out should never come before --max-cycles.
SLOWEST_CYCLES_A_SECOND = 500_000
RTL_SLOWDOWN = 20
SHOWN_RTL_OUTPUT = 64 << 10
PR_SET_PDEATHSIG = 1


@dataclass(frozen=True)
class Program:
    image: Path
    symbols: Path | None
    entry: int | None = None  # if it is not the start of the image
    may_use_meter: bool = True


class Ram:
    """The guest's RAM is a file, which is how jobs get their input and leave their results."""

    def __init__(self, folder: Path, end: int = guest.RAM_BASE) -> None:
        needed = end - guest.RAM_BASE + DEVICE_TREE_ROOM
        self.size = max(DEFAULT_RAM, needed + -needed % guest.MIB)
        self.path = folder / "ram"
        with open(self.path, "wb") as file:
            file.truncate(self.size)

    def write(self, address: int, data: bytes) -> None:
        with open(self.path, "r+b") as file:
            file.seek(address - guest.RAM_BASE)
            file.write(data)

    def read(self, address: int, length: int) -> bytes:
        with open(self.path, "rb") as file:
            file.seek(address - guest.RAM_BASE)
            return file.read(length)


def _cpu(options: Options) -> str:
    if options.boot == "opensbi":
        # OpenSBI needs a fuller CPU, so there --isa only chooses the compiler's flags.
        extensions = ["m", "a", "c", "s", "u", "zifencei", "pmp", "mmu"]
    else:
        extensions = ["m"] if options.isa == "rv32im" else []
    features = [*extensions, "zicsr", "sv32", "trap-misaligned"]
    return ",".join(["rv32i", *(f"{feature}=on" for feature in features)])


def _link(folder: Path, name: str, target: Path) -> str:
    """QEMU splits options at commas, so it runs in the folder and sees only short, plain names."""
    (folder / name).unlink(missing_ok=True)
    (folder / name).symlink_to(target.absolute())
    return name


def _machine_arguments(program: Program, options: Options, folder: Path, ram: Ram | None
                       ) -> list[str]:
    npu = f"cod-npu,cpi={options.cpi},misuse={options.misuse},report=report"
    supervisor = f"cod-supervisor,max-cycles={options.max_cycles or 0}"
    arguments = [
        "-M", "virt", "-nodefaults", "-no-user-config", "-display", "none", "-cpu", _cpu(options),
        "-accel", f"tcg,learn-io={'on' if options.learn_io else 'off'}",
        "-icount", "shift=0,sleep=off", "-m", f"{(ram.size if ram else DEFAULT_RAM) // guest.MIB}M",
        # Or a stack that overflows into the empty PCI window would do so in silence.
        "-global", "gpex-pcihost.allow-unmapped-accesses=off",
        "-kernel", _link(folder, "kernel", program.image),
    ]
    if ram:
        arguments += ["-M", "memory-backend=ram", "-object",
                      f"memory-backend-file,id=ram,size={ram.size},mem-path=ram,share=on"]
    if options.boot == "opensbi":
        arguments += ["-bios", _link(folder, "firmware", paths.OPENSBI)]
        supervisor += f",payload={guest.START_ADDRESSES['opensbi']:#x}"
    else:
        arguments += ["-bios", "none"]
    if options.board:
        supervisor += f",ram-end={guest.BOARD_RAM_END:#x}"
        supervisor += f",keep-meter={'on' if program.may_use_meter else 'off'}"
    if program.entry is not None:
        arguments += ["-device", f"loader,addr={program.entry:#x},cpu-num=0"]
    if options.trace:
        arguments += ["-chardev", f"file,id=trace,path={_link(folder, 'trace', options.trace)}"]
        npu += ",bus-trace=trace"
    if options.rtl:
        library = _link(folder, "rtl.so", verilator.library(options))
        npu += f",rtl=./{library},rtl-check={options.rtl_check}"
    if options.wave:
        npu += f",rtl-wave={_link(folder, 'wave', options.wave)}"
    return [*arguments, "-device", npu, "-device", supervisor]


def _die_with_parent() -> None:
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


def _follow(qemu: "subprocess.Popen[bytes]", events: socket.socket, console: Console,
            on_event: Callable[[Json], None], should_stop: Callable[[], bool]) -> bool:
    """Passes on what QEMU says until it exits. True if it had to be told to."""
    unread = bytearray()
    told_at = None
    while True:
        if select.select([events], [], [], POLL_SECONDS)[0]:
            received = events.recv(1 << 20)
            if not received:
                return told_at is not None
            unread += received
            console.relay()
            if b"\n" in received:
                *lines, unread = unread.split(b"\n")
                for line in lines:
                    on_event(json.loads(line))
        console.relay()
        if told_at is None and should_stop():
            qemu.terminate()
            told_at = time.monotonic()
        if told_at is not None and time.monotonic() > told_at + SECONDS_TO_STOP:
            qemu.kill()


def run(program: Program, options: Options, folder: Path, *, timeout: float,
        ram: Ram | None = None, output: Callable[[bytes], None] | None = None,
        takes_input: bool = False, quiet: bool = False,
        watch: Callable[[int], None] = lambda pid: None) -> Outcome:
    """Runs the program to its end. The console goes to `output`, by default standard output.
    `watch` is called every so often with QEMU's process id."""
    timeout *= RTL_SLOWDOWN if options.rtl else 1
    timeout = options.timeout or timeout + (options.max_cycles or 0) / SLOWEST_CYCLES_A_SECOND
    outcome = Outcome(program.symbols, options, quiet)
    with ExitStack() as stack:
        console = stack.enter_context(Console(folder, output, takes_input and not options.attach))
        events, their_events = socket.socketpair()
        stack.enter_context(events)
        sockets = [their_events]
        arguments = [*console.arguments, "-chardev", f"socket,id=report,fd={their_events.fileno()}",
                     *_machine_arguments(program, options, folder, ram)]
        if options.gdb:
            listener = stack.enter_context(debugger.listen(options.gdb_port))
            sockets.append(listener)
            arguments += debugger.qemu_arguments(listener)

        log = stack.enter_context(open(folder / "qemu.log", "w+b"))
        sys.stdout.flush()
        # In a session of its own, QEMU gets neither the terminal nor its Ctrl-C.
        qemu = subprocess.Popen([paths.QEMU, *arguments], cwd=folder, stdin=subprocess.DEVNULL,
                                stdout=log, stderr=log, pass_fds=[s.fileno() for s in sockets],
                                start_new_session=True, preexec_fn=_die_with_parent)
        stack.callback(qemu.wait)
        stack.callback(qemu.kill)
        their_events.close()

        def on_event(event: Json) -> None:
            if event["event"] == "payload":
                console.start_input()
            outcome.add(event)

        if options.gdb:
            should_stop = stack.enter_context(debugger.session(listener, program.symbols, options))
        else:
            deadline = time.monotonic() + timeout

            def should_stop() -> bool:
                watch(qemu.pid)
                return time.monotonic() > deadline

        if options.boot == "bare":
            console.start_input()
        stopped = _follow(qemu, events, console, on_event, should_stop)
        qemu.wait()
        console.relay()
        log.seek(0)
        said = log.read(SHOWN_RTL_OUTPUT)
        if not stopped and (qemu.returncode < 0 or not outcome.summary and not options.gdb):
            complaint = said[-2000:].decode(errors="replace").strip()
            raise Failure("emulator", f"QEMU failed (status {qemu.returncode}): {complaint}")
        if options.rtl:
            to_stderr(said)  # the design's $display
    outcome.finish(timeout if stopped and not options.gdb else None)
    return outcome
