# SPDX-License-Identifier: MIT
"""Compiling guest programs against the runtime and the driver."""

import functools
import json
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from .. import paths
from ..formats import files
from . import cache, toolchain
from ..report import Failure

LIBRARY_FOLDERS = ["driver", "nn", "runtime"]
DEFINES: dict[str, list[str]] = {"bare": [], "opensbi": ["-DNPU_OPENSBI"], "board": ["-DNPU_BOARD"],
                                 "monitor": ["-DNPU_BOARD", "-DNPU_MONITOR"]}
COMMON_FLAGS = ["-O2", "-g", "-Wall", "-mstrict-align", "-ffunction-sections", "-fdata-sections",
                f"-fdebug-prefix-map={paths.ROOT}/={paths.DEBUG_ROOT}/"]
# Tail calls and merged statements would make a finding name the wrong line.
EXACT_LINES = ["-fno-optimize-sibling-calls", "-fno-crossjumping", "-fno-tree-tail-merge",
               "-fno-ipa-icf"]
COMPILED_SUFFIXES = {".c", ".S", ".s", ".o", ".a"}


@dataclass(frozen=True)
class Target:
    platform: str
    isa: str
    project_cflags: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return f"{self.platform}-{self.isa}"


def _sources(folder: str) -> list[Path]:
    return sorted((paths.GUEST / folder).rglob("*.[cS]"), key=lambda path: path.name)


@functools.cache
def _ingredients() -> str:
    everything = [Path(__file__), Path(toolchain.__file__), *sorted(paths.GUEST.rglob("*"))]
    contents = [path.read_bytes() for path in everything
                if path.is_file() and path.parent.name != "examples"]
    return cache.digest([toolchain.output_of("gcc", ["--version"]).encode(), *contents])


def _key(target: Target, *more: object) -> str:
    return f"{target.name}-" + cache.digest([_ingredients(), repr((target, more))])


def compiler_flags(target: Target, isa_flags: list[str]) -> list[str]:
    includes = [f"-I{paths.GUEST / folder}" for folder in ("driver", "nn")]
    return [*isa_flags, *COMMON_FLAGS, *DEFINES[target.platform], *includes]


def _run_project_gcc(target: Target, arguments: Sequence[str | Path], scratch: Path) -> None:
    arguments = [*arguments, "-Wextra", *target.project_cflags]
    if target.project_cflags:
        toolchain.compile_for_user(arguments, scratch)
    else:
        toolchain.output_of("gcc", arguments)


def library(target: Target) -> Path:
    """A folder with libnpu.a, and the flags that select the instruction set."""

    def build(folder: Path) -> None:
        with files.private_folder() as scratch:
            isa_flags = toolchain.probe_isa_flags(target.isa, scratch)

            def compile_one(source: Path) -> Path:
                result = scratch / f"{source.stem}.o"
                # The driver is freestanding: no loop of its may turn into a call of memset.
                flags = [*compiler_flags(target, isa_flags), "-ffreestanding"]
                _run_project_gcc(target, [*flags, "-c", source, "-o", result], scratch)
                return result

            sources = [source for name in LIBRARY_FOLDERS for source in _sources(name)]
            with ThreadPoolExecutor(os.cpu_count()) as pool:
                objects = list(pool.map(compile_one, sources))
            toolchain.output_of("ar", ["rcsD", folder / "libnpu.a", *objects])
        (folder / "isa-flags.json").write_text(json.dumps(isa_flags))

    return cache.cached(f"library-{_key(target)}", build)


def _isa_flags(target: Target) -> list[str]:
    flags: list[str] = json.loads((library(target) / "isa-flags.json").read_text())
    return flags


def _link_command(target: Target, inputs: Sequence[str | Path], elf: Path, ram_end: int | None,
                  script: Path | None = None) -> list[str | Path]:
    folder = library(target)
    runtime = paths.GUEST / "runtime"
    return [
        *compiler_flags(target, _isa_flags(target)),
        *([f"-Wl,--defsym=__ram_end={ram_end:#x}"] if ram_end else []),
        "-nostartfiles", "-L", runtime,
        "-T", script or runtime / f"{target.platform}.ld", *inputs,
        "-Wl,--start-group", folder / "libnpu.a", "-lc", "-lgcc", "-Wl,--end-group", "-o", elf,
    ]


def project_program(name: str, sources: list[Path], target: Target, ram_end: int | None) -> Path:
    def build(folder: Path) -> None:
        with files.private_folder() as scratch:
            command = _link_command(target, sources, folder / f"{name}.elf", ram_end)
            _run_project_gcc(target, command, scratch)

    return cache.cached(f"{name}-{_key(target, ram_end)}", build) / f"{name}.elf"


def project_object(source: Path, target: Target, defines: list[str]) -> Path:
    def build(folder: Path) -> None:
        flags = [*compiler_flags(target, _isa_flags(target)), *defines]
        toolchain.output_of("gcc", [*flags, "-c", source, "-o", folder / "object.o"])

    return cache.cached(f"{source.stem}-object-{_key(target, defines)}", build) / "object.o"


def user_program(given: list[Path], target: Target, cflags: list[str], folder: Path,
                 ram_end: int | None = None) -> Path:
    """Builds folder/program.elf. Nothing is written anywhere else."""
    for path in given:
        files.open_input(path).close()
        if path.suffix not in COMPILED_SUFFIXES | {".h", ".ld"}:
            raise Failure("bad-input", f"cannot compile {path}: expected a .c, .S, .h or .ld file")
    sources = {path.resolve(): path for path in given if path.suffix in COMPILED_SUFFIXES}
    scripts = [path.resolve() for path in given if path.suffix == ".ld"]
    if not sources:
        raise Failure("bad-input", "there is no .c or .S file to compile")
    if len(scripts) > 1:
        raise Failure("bad-input", "there is more than one linker script")

    # The user's folders come first, so that their own npu.h is the one that they get.
    headers_first = sorted(given, key=lambda path: path.suffix != ".h")
    includes = dict.fromkeys(f"-I{path.absolute().parent}" for path in headers_first)
    elf = folder / "program.elf"
    inputs = [*EXACT_LINES, *map(files.as_argument, sources.values()), *cflags]
    command = _link_command(target, inputs, elf, ram_end, scripts[0] if scripts else None)
    toolchain.compile_for_user([*includes, *command], folder)
    if not elf.exists():
        raise Failure("usage", "with those --cflags the compiler makes no program")
    return elf


def raw_image(elf: Path, folder: Path) -> bytes:
    """What would be loaded into the board's RAM, padded to whole words."""
    raw = folder / "objcopy.bin"
    toolchain.output_of("objcopy", ["-O", "binary", elf, raw])
    image = raw.read_bytes()
    return image + bytes(-len(image) % 4)
