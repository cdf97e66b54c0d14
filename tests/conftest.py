import os
import threading

import psutil
import pytest
from hypothesis import settings

from engine.clinic.folder import Clinic

os.environ["QT_QPA_PLATFORM"] = "offscreen"

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def private_home(tmp_path, monkeypatch):
    """No test touches the user's own clinic or settings."""
    for name in ("DATA", "CONFIG", "CACHE"):
        monkeypatch.setenv(f"XDG_{name}_HOME", str(tmp_path / "home é" / name.lower()))


@pytest.fixture(autouse=True)
def nothing_left_running():
    yield
    assert not psutil.Process().children(recursive=True)
    assert not [t for t in threading.enumerate() if t.is_alive() and not t.daemon][1:]


@pytest.fixture
def clinic(tmp_path):
    with Clinic(tmp_path / "Klinik Zürich 100%", create=True) as opened:
        yield opened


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
