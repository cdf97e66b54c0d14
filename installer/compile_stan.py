"""Compiles Stan programs into a folder that runs with no compiler and no CmdStan."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from installer import toolchain

_BUNDLED_LIBRARY = re.compile(r"^\s*(lib(?:tbb|stdc\+\+|gcc_s)\S*) => (.+) \(0x", re.MULTILINE)
_WINDOWS_LIBRARIES = ("libstdc++-6.dll", "libgcc_s_seh-1.dll", "libwinpthread-1.dll")
_STANC_FLAGS = "--O1 --allow-undefined"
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
    shutil.rmtree(destination, ignore_errors=True)
    for entry in built.values():
        shutil.copytree(entry, destination, dirs_exist_ok=True)


def _headers(program: Path) -> list[Path]:
    own = re.findall(r"^// uses: (\S+)$", program.read_text("utf-8"), re.MULTILINE)
    common = program.with_name(_COMMON_HEADER)
    return [program.with_name(name) for name in own] + ([common] if common.exists() else [])


def _cache_entry(program: Path) -> Path:
    digest = hashlib.sha256(f"{toolchain.identity()} {_STANC_FLAGS}".encode())
    for path in (program, *_headers(program)):
        digest.update(path.read_bytes())
    return toolchain.cache_folder() / "programs" / f"{program.stem}-{digest.hexdigest()[:16]}"


def _compile(tools: toolchain.Toolchain, program: Path, entry: Path) -> None:
    entry.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=entry.parent) as folder:
        work = Path(folder)
        shutil.copy(program, work)
        header = work / "user_header.hpp"
        header.write_bytes(b"\n".join(path.read_bytes() for path in _headers(program)))
        executable = work / (program.stem + (".exe" if sys.platform == "win32" else ""))
        tools.make(
            executable.as_posix(),  # make takes a backslash for an escape
            f"USER_HEADER={header.as_posix()}",
            f"STANCFLAGS={_STANC_FLAGS} --filename-in-msg={program.name}",
        )
        ready = work / "ready"
        ready.mkdir()
        shutil.copy(executable, ready)
        if sys.platform == "linux":
            _bundle_libraries(ready / program.stem)
        elif sys.platform == "win32":
            _bundle_windows_libraries(tools, ready)
        if not entry.exists():
            ready.rename(entry)


def _bundle_libraries(executable: Path) -> None:
    """Copies the toolchain's run-time libraries beside the executable, and points it at them."""
    linked = subprocess.run(["ldd", executable], capture_output=True, text=True, check=True)
    files = [executable]
    for name, path in _BUNDLED_LIBRARY.findall(linked.stdout):
        files.append(Path(shutil.copy(path, executable.with_name(name))))
    for file in files:
        subprocess.run(["patchelf", "--force-rpath", "--set-rpath", "$ORIGIN", file], check=True)


def _bundle_windows_libraries(tools: toolchain.Toolchain, folder: Path) -> None:
    """Windows looks for a program's libraries in its own folder first."""
    shutil.copy(tools.cmdstan / "stan/lib/stan_math/lib/tbb/tbb.dll", folder)
    for name in _WINDOWS_LIBRARIES:
        shutil.copy(tools.find(name), folder)
