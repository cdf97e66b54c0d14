"""CmdStan and a C++ compiler for the build: from conda-forge, unless CMDSTAN names one."""

import asyncio
import json
import os
import shutil
import subprocess
import sys
import tempfile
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
    if sys.platform == "win32":
        raise RuntimeError(f"{folder} has a space. Set SIGHTCAST_BUILD_CACHE to a path with none.")
    folder = Path("/var/tmp") / f"sightcast-build-{os.getuid()}"
    folder.mkdir(mode=0o700, exist_ok=True)
    if folder.lstat().st_uid != os.getuid():
        raise RuntimeError(f"{folder} belongs to another user. Set SIGHTCAST_BUILD_CACHE.")
    return folder


@dataclass(frozen=True)
class Toolchain:
    cmdstan: Path
    environment: dict[str, str]  # with the compiler on its path

    def find(self, *names: str) -> str:
        """The first of these programs or Windows libraries that is on the toolchain's path."""
        path = self.environment["PATH"]
        for name in names:
            files = (Path(folder, name) for folder in path.split(os.pathsep))
            if found := shutil.which(name, path=path) or next(filter(Path.is_file, files), None):
                return str(found)
        raise RuntimeError(f"Stan's toolchain lacks {names[0]}.")

    def make(self, *arguments: str) -> None:
        done = subprocess.run(
            [self.find("make", "mingw32-make"), *arguments],
            cwd=self.cmdstan,
            env=self.environment,
            capture_output=True,
            text=True,
            errors="replace",
        )
        if done.returncode:
            raise RuntimeError(f"Stan did not compile:\n{(done.stdout + done.stderr)[-6000:]}")


def identity() -> str:
    """Names the toolchain for cache keys, without installing it."""
    return os.environ.get("CMDSTAN") or f"conda-forge cmdstan {CMDSTAN_VERSION}"


def obtain() -> Toolchain:
    if cmdstan := os.environ.get("CMDSTAN"):
        return Toolchain(Path(cmdstan), dict(os.environ))
    prefix = from_conda_forge("cmdstan", CMDSTAN_VERSION, cache_folder())
    programs = prefix / ("Library/bin" if sys.platform == "win32" else "bin")
    return Toolchain(programs / "cmdstan", _activated(prefix))


def from_conda_forge(package: str, version: str, folder: Path) -> Path:
    """Installs a package and all that it needs under `folder`, once. Returns where."""
    prefix = folder / f"{package}-{version}"
    complete = prefix / ".complete"
    if not complete.exists():
        print(f"Fetching {package} {version} from conda-forge", file=sys.stderr)
        asyncio.run(_install(f"{package}={version}", prefix))
        complete.touch()
    return prefix


def _activated(prefix: Path) -> dict[str, str]:
    """The variables that conda's activation scripts leave, run in the system's own shell."""
    from rattler.shell import ActivationVariables, Shell, activate

    if sys.platform == "win32":
        shell, command = Shell.cmd_exe, ["cmd", "/d", "/c", r".\activate.bat"]
    else:
        shell, command = Shell.bash, ["bash", "activate.sh"]
    script = activate(prefix, ActivationVariables(), shell).script
    report = "import json, os; print(); print(json.dumps(dict(os.environ)))"
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, command[-1]).write_text(
            f'{script}\n"{sys.executable}" -I -c "{report}"\n', "utf-8"
        )
        done = subprocess.run(command, cwd=folder, capture_output=True, check=True)
    return json.loads(done.stdout.splitlines()[-1])


async def _install(spec: str, prefix: Path) -> None:
    import rattler

    records = await rattler.solve(
        ["conda-forge"], [spec], virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(records, prefix, show_progress=False)
