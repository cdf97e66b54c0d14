"""The other end of the DICOM network, on this computer's loopback address only."""

import shutil
import socket
import subprocess
import time
from contextlib import contextmanager

import psutil
import pytest

LOOPBACK = "127.0.0.1"
# pynetdicom installs programs of the same names, so dcmtk's are found beside one that it lacks.
_DCMTK = (shutil.which("dcmdump") or "").rpartition("dcmdump")

needs_dcmtk = pytest.mark.skipif(not _DCMTK[1], reason="dcmtk is not installed")
needs_dciodvfy = pytest.mark.skipif(
    not shutil.which("dciodvfy"), reason="dicom3tools is not installed"
)


def dcmtk(program):
    return f"{_DCMTK[0]}{program}{_DCMTK[2]}"


def free_port():
    with socket.create_server((LOOPBACK, 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def silent_port(*, listening=False):
    """A port of our own at which nothing accepts a call or, if it is listening, nothing answers."""
    with socket.socket() as held:
        held.bind((LOOPBACK, 0))
        if listening:
            held.listen()
        yield held.getsockname()[1]


def call(program, port, *arguments, title="HFA3", called="SIGHTCAST"):
    """Runs dcmtk's storescu or echoscu against a receiver that the test has started."""
    files = [str(one) for one in arguments if not str(one).startswith("-")]
    options = [one for one in map(str, arguments) if one not in files]
    command = [dcmtk(program), *options, "-aet", title, "-aec", called, LOOPBACK, str(port), *files]
    return subprocess.run(command, capture_output=True, text=True, timeout=60)


@contextmanager
def running_archive(folder, *options, port=None):
    """dcmtk's storescp, which writes what it receives into the folder. Yields its port."""
    folder.mkdir(exist_ok=True)
    port = port or free_port()
    command = [dcmtk("storescp"), *options, "-aet", "PACS", "-od", folder, str(port)]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as server:
        try:
            while not _is_listening(server, port):
                assert server.poll() is None
                time.sleep(0.02)
            yield port
        finally:
            server.kill()


def _is_listening(server, port):
    return any(one.laddr.port == port for one in psutil.Process(server.pid).net_connections())
