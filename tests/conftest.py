import os
import threading

import psutil
import pytest
from hypothesis import settings

from engine.clinic.clinic import Clinic
from tests.server import OWNER, environment_of, running_server

os.environ["QT_QPA_PLATFORM"] = "offscreen"

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def private_home(tmp_path, monkeypatch):
    """No test touches the user's own clinic or settings."""
    for name in ("DATA", "CONFIG", "CACHE", "STATE"):
        monkeypatch.setenv(f"XDG_{name}_HOME", str(tmp_path / "home é" / name.lower()))


@pytest.fixture(autouse=True)
def nothing_left_running():
    yield
    assert not psutil.Process().children(recursive=True)
    assert not [t for t in threading.enumerate() if t.is_alive() and not t.daemon][1:]


@pytest.fixture
def clinic(local_clinic):
    return local_clinic


@pytest.fixture(scope="session")
def server():
    with running_server() as started:
        yield started


@pytest.fixture
def shared_clinic(server, tmp_path, monkeypatch):
    """Opened by its owner, here and in any command that a test runs."""
    for name, value in environment_of(OWNER).items():
        monkeypatch.setenv(name, value)
    server.share(folder := tmp_path / "Share Zürich 100%")
    with Clinic(folder) as opened:
        yield opened


@pytest.fixture
def local_clinic(tmp_path):
    with Clinic(tmp_path / "Klinik Zürich 100%", create=True) as opened:
        yield opened


@pytest.fixture(params=["local_clinic", "shared_clinic"], ids=["sqlite", "postgresql"])
def either_clinic(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def scratch(tmp_path):
    return tmp_path / "scratch"


@pytest.fixture
def write(tmp_path):
    def write_file(content, name="tests.csv"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_file
