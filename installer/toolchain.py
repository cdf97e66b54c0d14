"""The build's cache and its tools. CmdStan comes from conda-forge, unless CMDSTAN names one."""

import asyncio
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

CMDSTAN_VERSION = "2.39"
LICENCES = "licences"  # in each installation from conda-forge, with a folder for each package
ROOT = Path(__file__).resolve().parents[1]


def cache_folder() -> Path:
    """Holds the toolchain and compiled programs. Make cannot work under a path with spaces."""
    if chosen := os.environ.get("SIGHTCAST_BUILD_CACHE"):
        return Path(chosen).resolve()
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "sightcast-build"
    if sys.platform == "win32" or " " not in str(folder):
        return folder
    folder = Path("/var/tmp") / f"sightcast-build-{os.getuid()}"
    folder.mkdir(mode=0o700, exist_ok=True)
    if folder.lstat().st_uid != os.getuid():
        raise RuntimeError(f"{folder} belongs to another user. Set SIGHTCAST_BUILD_CACHE.")
    return folder


@dataclass(frozen=True)
class Toolchain:
    cmdstan: Path
    environment: dict[str, str]  # with the compiler on its path

    def make(self, *arguments: str) -> None:
        run("make", *arguments, cwd=self.cmdstan, env=self.environment)


def project() -> dict[str, Any]:
    """Reads pyproject.toml."""
    return tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))


def tool(command: str, package: str | None = None) -> str:
    advice = f"Install {package or command}, so that `{command}` is on PATH."
    return shutil.which(command) or sys.exit(advice)


def link_or_copy(source: str, target: str) -> None:
    """A hard link takes no time or space, but cannot cross file systems."""
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


def run(*command: str | Path, **options: Any) -> str:
    """Runs a build tool, and returns its output. If it fails, the error quotes that output."""
    done = subprocess.run(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        **options,
    )
    if done.returncode:
        raise RuntimeError(f"{' '.join(map(str, command))} failed:\n{done.stdout[-6000:]}")
    return done.stdout


def cache_entry(name: str, *inputs: str | Path) -> Path:
    """Names a place in the cache by a hash of these texts, and of these files' contents."""
    digest = hashlib.sha256()
    for one in inputs:
        digest.update(one.read_bytes() if isinstance(one, Path) else one.encode())
    return cache_folder() / f"{name}-{digest.hexdigest()[:16]}"


@contextmanager
def filling(entry: Path) -> Iterator[Path]:
    """Gives a new folder that becomes the cache entry once it is complete."""
    entry.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=entry.parent) as work:
        ready = Path(work, "ready")
        ready.mkdir()
        yield ready
        if not entry.exists():  # another build may have finished first
            ready.rename(entry)


def identity() -> str:
    """Names the toolchain for cache keys, without installing it."""
    return os.environ.get("CMDSTAN") or f"conda-forge cmdstan {CMDSTAN_VERSION}"


def obtain() -> Toolchain:
    if sys.platform != "linux":
        raise RuntimeError("Sightcast is built only on Linux. See docs/development.md.")
    if cmdstan := os.environ.get("CMDSTAN"):
        return Toolchain(Path(cmdstan), dict(os.environ))
    prefix = from_conda_forge("cmdstan", CMDSTAN_VERSION, cache_folder())
    return Toolchain(prefix / "bin" / "cmdstan", _activated(prefix))


def from_conda_forge(package: str, version: str, folder: Path, *, windows: bool = False) -> Path:
    """Installs a package and all that it needs under `folder`, once. Returns where."""
    prefix = folder / f"{package}-{version}"
    complete = prefix / ".complete"
    if not complete.exists():
        print(f"Fetching {package} {version} from conda-forge", file=sys.stderr)
        asyncio.run(_install(f"{package}={version}", prefix, windows))
        _keep_licences(prefix)
        complete.touch()
    return prefix


def _keep_licences(prefix: Path) -> None:
    """Conda leaves them in its cache of downloads, which anyone may clear."""
    for file in (prefix / "conda-meta").glob("*.json"):
        record = json.loads(file.read_bytes())
        texts = Path(record["extracted_package_dir"], "info", "licenses")
        if texts.is_dir():
            shutil.copytree(texts, prefix / LICENCES / record["name"], dirs_exist_ok=True)


def _activated(prefix: Path) -> dict[str, str]:
    """Returns the variables that conda's activation scripts leave."""
    from rattler.shell import ActivationVariables, Shell, activate

    script = activate(prefix, ActivationVariables(), Shell.bash).script
    report = "import json, os; print(); print(json.dumps(dict(os.environ)))"
    command = ["bash", "-c", f'{script}\n"$0" -I -c "{report}"', sys.executable]
    done = subprocess.run(command, capture_output=True, check=True)
    return json.loads(done.stdout.splitlines()[-1])


async def _install(spec: str, prefix: Path, windows: bool) -> None:
    import rattler
    from rattler.package import BuildString

    platform = rattler.Subdir("win-64") if windows else rattler.Subdir.current()
    system = [package.into_generic() for package in rattler.VirtualPackage.detect()]
    if windows:
        name, version = rattler.PackageName("__win"), rattler.Version("10")
        system = [rattler.GenericVirtualPackage(name, version, BuildString("0"))]
    records = await rattler.solve(
        ["conda-forge"], [spec], platforms=[platform, "noarch"], virtual_packages=system
    )
    await rattler.install(records, prefix, platform=platform, show_progress=False)
