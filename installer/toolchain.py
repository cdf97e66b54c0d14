"""CmdStan and a C++ compiler for the build: from conda-forge, unless CMDSTAN names one."""

import asyncio
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

CMDSTAN_VERSION = "2.39"


def cache_folder() -> Path:
    """Holds the toolchain and compiled programs. Make cannot work under a path with spaces."""
    if chosen := os.environ.get("SIGHTCAST_BUILD_CACHE"):
        return Path(chosen).resolve()
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "sightcast-build"
    if " " not in str(folder):
        return folder
    folder = Path("/var/tmp") / f"sightcast-build-{os.getuid()}"
    folder.mkdir(mode=0o700, exist_ok=True)
    if folder.lstat().st_uid != os.getuid():
        raise RuntimeError(f"{folder} belongs to another user. Set SIGHTCAST_BUILD_CACHE.")
    return folder


@dataclass(frozen=True)
class Toolchain:
    cmdstan: Path
    activation: str = ""  # shell lines that put the compiler on the path

    def make(self, *arguments: str) -> None:
        script = f'{self.activation}\nexec make "$@"'
        done = subprocess.run(
            ["bash", "-c", script, "make", *arguments],
            cwd=self.cmdstan,
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise RuntimeError(f"Stan did not compile:\n{(done.stdout + done.stderr)[-6000:]}")


def identity() -> str:
    """Names the toolchain for cache keys, without installing it."""
    return os.environ.get("CMDSTAN") or f"conda-forge cmdstan {CMDSTAN_VERSION}"


def obtain() -> Toolchain:
    if cmdstan := os.environ.get("CMDSTAN"):
        return Toolchain(Path(cmdstan))
    from rattler.shell import ActivationVariables, Shell, activate

    prefix = cache_folder() / f"cmdstan-{CMDSTAN_VERSION}"
    complete = prefix / ".complete"
    if not complete.exists():
        print("Fetching CmdStan and a compiler from conda-forge", file=sys.stderr)
        asyncio.run(_install(prefix))
        complete.touch()
    script = activate(prefix, ActivationVariables(), Shell.bash).script
    return Toolchain(prefix / "bin" / "cmdstan", script)


async def _install(prefix: Path) -> None:
    import rattler

    records = await rattler.solve(
        ["conda-forge"],
        [f"cmdstan={CMDSTAN_VERSION}"],
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, show_progress=False)
