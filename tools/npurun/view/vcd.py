# SPDX-License-Identifier: MIT
"""A recording as a Value Change Dump (IEEE 1364), with the course's port names."""

from typing import Any, BinaryIO

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..definitions import HARDWARE
from .recording import Recording

NPU_ADDRESS = HARDWARE["NPU_ADDRESS"]
PERIOD = 10  # ns; the clock rises at the start of each cycle
MOST_CLOCKED_CYCLES = 4_000_000
CELL_SUM_BIAS = 1 << 17  # tools/replay/signals.h describes a cell

Array = NDArray[np.int64]
Wave = tuple[str, int, Array, Array]  # name, bits, times, values


def _wave(name: str, bits: int, cycles: ArrayLike, values: ArrayLike) -> Wave:
    """Starts at zero. Of two values for one cycle the later counts, and repeats are left out."""
    times = PERIOD * np.append(0, cycles).astype(np.int64)
    levels = np.append(0, values).astype(np.int64) & (1 << bits) - 1
    order = np.argsort(times, kind="stable")
    last = np.append(np.diff(times[order]) != 0, True)
    times, levels = times[order][last], levels[order][last]
    new = np.append(True, np.diff(levels) != 0)
    return name, bits, times[new], levels[new]


def _pulses(name: str, bits: int, first: Array, last: Array, value: ArrayLike = 1) -> Wave:
    """The value from each first cycle to its last, and zero in between."""
    return _wave(name, bits, np.append(last + 1, first),
                 np.append(np.zeros_like(last), np.broadcast_to(value, len(first))))


def _bus(recording: Recording) -> list[Wave]:
    cycle, ack, offset, value, write, hangs = (
        recording.accesses[name].astype(np.int64) for name in recording.accesses.dtype.names or ())
    resets = np.array(recording.resets, np.int64)
    answered = hangs == 0
    reads = answered & (write == 0)
    waves = [
        _pulses("rst_i", 1, resets, resets), _pulses("wb_cyc_i", 1, cycle, ack),
        _pulses("wb_stb_i", 1, cycle, ack), _pulses("wb_we_i", 1, cycle, ack, write),
        _pulses("wb_sel_i", 4, cycle, ack, 15), _wave("wb_adr_i", 32, cycle, NPU_ADDRESS + offset),
        _wave("wb_dat_i", 32, cycle[write == 1], value[write == 1]),
        _pulses("wb_dat_o", 32, ack[reads], ack[reads], value[reads]),
        # After a write, the hardware's acknowledge stays high for one more cycle.
        _pulses("wb_ack_o", 1, ack[answered], (ack + write)[answered]),
    ]
    if recording.length <= MOST_CLOCKED_CYCLES:
        halves = np.arange(2 * recording.length)
        waves.insert(0, ("clk_i", 1, halves * (PERIOD // 2), 1 - halves % 2))
    return waves


def _inside(recording: Recording) -> dict[str, list[Wave]]:
    def changes(name: str, index: int = 0) -> tuple[NDArray[Any], Array]:
        chosen = recording.changes[recording.changes["signal"] == recording.signals[name][index]]
        return chosen["cycle"], chosen["value"].astype(np.int64)

    bits = {buffer: rows.bit_length() - 1 for buffer, rows in recording.depths.items()}
    widths = {"a_base": bits["l0a"], "b_base": bits["l0b"], "c_base": bits["l0c"],
              "m_rows": min(bits["l0a"], bits["l0c"]), "ldtile_busy": 1, "tmul_busy": 1, "done": 1,
              "shifting": 1}
    row_bits = max(bits.values())
    engines = [_wave(name, width, *changes(name)) for name, width in widths.items()]
    for name in ("l0a_reading", "l0b_reading", "l0c_writing"):
        cycles, rows = changes(name)
        engines += [_wave(name, 1, cycles, rows > 0),
                    _wave(name[:4] + "row", row_bits, cycles[rows > 0], rows[rows > 0] - 1)]
    array = []
    for k, j in np.ndindex(4, 4):
        cycles, cell = changes("cell", 4 * k + j)
        loaded, weights = changes("weights", k)
        array += [_wave(f"w_{k}{j}", 8, loaded, weights >> 8 * j),
                  _wave(f"a_{k}{j}", 8, cycles, cell),
                  _wave(f"sum_{k}{j}", 32, cycles, np.where(cell, (cell >> 14) - CELL_SUM_BIAS, 0))]
    return {"engines": engines, "array": array}


def write(recording: Recording, stream: BinaryIO) -> None:
    header = ["$timescale 1ns $end", "$scope module npu_top $end"]
    times: list[Array] = []
    lines: list[str] = []
    for scope, waves in {"": _bus(recording), **_inside(recording)}.items():
        header += [f"$scope module {scope} $end"] if scope else []
        for name, bits, when, values in waves:
            code = chr(ord("A") + len(times) % 26) + chr(ord("a") + len(times) // 26)
            header.append(f"$var wire {bits} {code} {name} $end")
            form = "{}" + code if bits == 1 else "b{:b} " + code
            times.append(when)
            lines += map(form.format, values.tolist())
        header += ["$upscope $end"] if scope else []
    stream.write("\n".join([*header, "$upscope $end", "$enddefinitions $end", ""]).encode())

    all_times = np.concatenate(times)
    order = np.argsort(all_times, kind="stable")
    now = -1
    for time, index in zip(all_times[order].tolist(), order.tolist()):
        if time != now:
            now = time
            stream.write(b"#%d\n" % (PERIOD * recording.start + time))
        stream.write(lines[index].encode() + b"\n")
    stream.write(b"#%d\n" % (PERIOD * recording.start + max(PERIOD * recording.length, now + 1)))
