"""Compiles Stan programs into a folder that runs with no compiler and no CmdStan."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from installer import toolchain

_BUNDLED_LIBRARY = re.compile(r"^\s*(lib(?:tbb|stdc\+\+|gcc_s)\S*) => (.+) \(0x", re.MULTILINE)
STANC_FLAGS = "--O1 --allow-undefined"
_COMMON_HEADER = "watchdog.hpp"


def compile_programs(sources: Path, destination: Path) -> None:
    """Replaces `destination` with an executable for each program in `sources`, and their libraries.

    A program names the C++ it needs in `// uses: file.hpp` lines.
    """
    built = {program: _cache_entry(program) for program in sorted(sources.glob("*.stan"))}
    missing = [program for program, entry in built.items() if not entry.exists()]
    if missing:
        tools = toolchain.obtain()
        print(f"Compiling {len(missing)} Stan programs, about 40 s each", file=sys.stderr)
        # Shared by every program, so it must not be built by several at once.
        tools.make("src/cmdstan/main.o")
        with ThreadPoolExecutor(min(4, os.cpu_count() or 1)) as pool:
            list(pool.map(lambda program: _compile(tools, program, built[program]), missing))
    gather(built.values(), destination)


def gather(entries: Iterable[Path], destination: Path) -> None:
    """Replaces `destination` with the files of these cache entries."""
    shutil.rmtree(destination, ignore_errors=True)
    for entry in entries:
        shutil.copytree(entry, destination, dirs_exist_ok=True)


def headers(program: Path) -> list[Path]:
    own = re.findall(r"^// uses: (\S+)$", program.read_text("utf-8"), re.MULTILINE)
    common = program.with_name(_COMMON_HEADER)
    return [program.with_name(name) for name in own] + ([common] if common.exists() else [])


def write_header(program: Path, folder: Path) -> Path:
    """Joins the C++ that a program uses into one header."""
    header = folder / "user_header.hpp"
    header.write_bytes(b"\n".join(path.read_bytes() for path in headers(program)))
    return header


def _cache_entry(program: Path) -> Path:
    settings = f"{toolchain.identity()} {STANC_FLAGS}"
    return toolchain.cache_entry(f"programs/{program.stem}", settings, program, *headers(program))


def _compile(tools: toolchain.Toolchain, program: Path, entry: Path) -> None:
    with toolchain.filling(entry) as ready:
        work = ready.parent
        shutil.copy(program, work)
        tools.make(
            str(work / program.stem),
            f"USER_HEADER={write_header(program, work)}",
            f"STANCFLAGS={STANC_FLAGS} --filename-in-msg={program.name}",
        )
        shutil.copy(work / program.stem, ready)
        _bundle_libraries(ready / program.stem)


def _bundle_libraries(executable: Path) -> None:
    """Copies the toolchain's run-time libraries beside the executable, and points it at them."""
    linked = subprocess.run(["ldd", executable], capture_output=True, text=True, check=True)
    files = [executable]
    for name, path in _BUNDLED_LIBRARY.findall(linked.stdout):
        files.append(Path(shutil.copy(path, executable.with_name(name))))
    for file in files:
        subprocess.run(["patchelf", "--force-rpath", "--set-rpath", "$ORIGIN", file], check=True)
