import subprocess
import sys

from engine import log
from tests.support import ROOT


def logged_by(script):
    prelude = "from engine import log; log.start()\n"
    subprocess.run([sys.executable, "-c", prelude + script], cwd=ROOT, capture_output=True)
    return {file.name: file.read_text() for file in log.folder().iterdir()}


def test_an_error_is_logged_by_its_place_and_never_by_its_words():
    script = """
import logging, threading
def read(name): return int(name)
thread = threading.Thread(target=read, args=["Simulated " + "Lindqvist"])
thread.start(); thread.join()
logging.getLogger("pydicom").error("Simulated " + "Lindqvist")
"""
    text = logged_by(script)[log.LOG]
    assert "ValueError" in text
    assert "in read" in text
    assert "Lindqvist" not in text


def test_the_log_rotates_and_keeps_a_native_crash():
    script = """
import ctypes
for _ in range(600): log.note("x" * 10_000)
def crash(): ctypes.string_at(0)
crash()
"""
    files = logged_by(script)
    assert "in crash" in files.pop(log.CRASHES)
    assert len(files) == 1 + log.OLDER_LOGS
    assert max(map(len, files.values())) <= log.LARGEST_BYTES
