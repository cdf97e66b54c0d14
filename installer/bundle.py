"""Builds the bundle that a clinic installs, in dist/: python -m installer.bundle"""

import os
import platform
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

from engine import __version__

_SOURCE = Path(__file__).resolve().parent
_ROOT = _SOURCE.parent
_WORK = _ROOT / "build" / "bundle"
_DIST = _ROOT / "dist"


def main() -> None:
    name = f"sightcast-{__version__}-{platform.system()}-{platform.machine()}".lower()
    packer = _tool("iscc", "Inno Setup 6") if sys.platform == "win32" else None
    for folder in (_WORK, _DIST / name):
        if folder.exists():
            shutil.rmtree(folder)
    # A copy, since PyInstaller would take the packages beside the original for the wheel's.
    shutil.copytree(_SOURCE, _WORK / "installer")
    python = _clean_environment()
    _run(python, "-m", "PyInstaller", "--log-level=WARN", "installer/sightcast.spec")
    _DIST.mkdir(exist_ok=True)
    folder = Path(shutil.move(_WORK / "dist" / "sightcast", _DIST / name))
    print(_windows_setup(packer, folder) if packer else _linux_archive(folder))


def _clean_environment() -> Path:
    """Holds the wheel, what it needs, and the build tools. Returns its interpreter."""
    uv = _tool("uv", "uv")
    _run(uv, "build", "--wheel", "--build-constraints", "constraints.txt", "-o", _WORK, cwd=_ROOT)
    (wheel,) = _WORK.glob("*.whl")
    _run(uv, "venv", "--quiet", "--python", sys.executable, "environment")
    python = _WORK / "environment" / ("Scripts" if sys.platform == "win32" else "bin") / "python"
    shutil.copy(_ROOT / "constraints.txt", _WORK)
    pins = ("--constraints", "constraints.txt", "--requirements", "installer/requirements.txt")
    options = ("--quiet", "--no-compile-bytecode", "--python", "environment")
    _run(uv, "pip", "install", *options, *pins, f"{wheel.name}[postgresql]")
    return python


def _linux_archive(folder: Path) -> Path:
    def anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
        member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
        member.mode = 0o755 if member.mode & 0o100 else 0o644
        return member

    shutil.copytree(_SOURCE / "linux", folder, dirs_exist_ok=True)
    archive = folder.with_name(f"{folder.name}.tar.gz")
    with tarfile.open(archive, "w:gz", compresslevel=6) as tar:
        tar.add(folder, folder.name, filter=anonymous)
    return archive


def _windows_setup(compiler: str, folder: Path) -> Path:
    setup = f"{folder.name}-setup"
    values = (f"/DVersion={__version__}", f"/DBundle={folder}", f"/DIcon={_WORK / 'sightcast.ico'}")
    _run(compiler, "/Q", *values, f"/O{_DIST}", f"/F{setup}", _SOURCE / "windows" / "sightcast.iss")
    return _DIST / f"{setup}.exe"


def _tool(command: str, package: str) -> str:
    return shutil.which(command) or sys.exit(f"Install {package}, so that `{command}` is on PATH.")


def _run(*command: str | Path, cwd: Path = _WORK) -> None:
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    if subprocess.run(command, cwd=cwd, env=environment).returncode:
        sys.exit(f"The build stopped at: {' '.join(map(str, command))}")


if __name__ == "__main__":
    main()
