"""A user's account that has the bundle and nothing of the development environment."""

import os
import shutil
import subprocess
import sys
import tarfile
import time
from pathlib import Path

from engine import __version__
from tests.support import ROOT

KEPT = ROOT / "build" / "bundle-check"


class Workstation:
    home: Path
    command: Path

    def start(self, *command, **variables):
        raise NotImplementedError

    def run(self, *command, status=0, **variables):
        with self.start(*command, **variables) as process:
            try:
                out, err = process.communicate(timeout=600)
            finally:
                process.kill()
        assert process.returncode == status, out + err
        assert "Traceback" not in err, err
        return out if status == 0 else err

    def sightcast(self, *arguments, **options):
        return self.run(self.command, *arguments, **options)

    def _open(self, command, **options):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(command, encoding="utf-8", **pipes, **options)


class Linux(Workstation):
    """In the root that tests/check_bundle.sh prepares."""

    def __init__(self):
        self.home = Path(os.environ["SIGHTCAST_CLEAN_HOME"])
        self.command = self.home / ".local/bin/sightcast"
        self.programs = self.home / ".local/lib/sightcast"
        self.data = self.home / ".local/share"
        (archive,) = (ROOT / "dist").glob(f"sightcast-{__version__}-linux-*.tar.gz")
        with tarfile.open(archive) as tar:
            tar.extractall(self.home.parent, filter="data")
        self.download = self.home.parent / archive.name.removesuffix(".tar.gz")

    def install(self):
        return self.run(self.download / "install.sh")

    def start(self, *command, **variables):
        variables = {"HOME": self.home, "PATH": "/usr/bin:/bin"} | variables
        enter = [shutil.which("chroot"), "--userspec=clinician", os.environ["SIGHTCAST_CLEAN_ROOT"]]
        settings = [f"{name}={value}" for name, value in variables.items()]
        return self._open([*enter, "env", "-i", "-C", self.home, *settings, *command])


class Windows(Workstation):
    """With only Windows itself on the path."""

    def __init__(self, home):
        self.home = home
        self.programs = Path(os.environ["LOCALAPPDATA"], "Programs", "Sightcast")
        self.command = self.programs / "sightcast.exe"

    def install(self):
        (setup,) = (ROOT / "dist").glob(f"sightcast-{__version__}-*-setup.exe")
        subprocess.run([setup, "/VERYSILENT", "/SUPPRESSMSGBOXES"], check=True, timeout=600)

    def start(self, *command, **variables):
        names = ("SYSTEMROOT", "USERNAME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "TEMP")
        bare = {name: os.environ[name] for name in names}
        bare["PATH"] = str(Path(bare["SYSTEMROOT"], "System32"))
        return self._open(command, cwd=self.home, env=bare | variables)


def workstation(folder):
    return Windows(folder) if sys.platform == "win32" else Linux()


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "It did not happen in time."
        time.sleep(0.1)
    return found
