"""Reading 200,000 rows, against another checkout: python -m tests.benchmarks.tables OTHER_TREE"""

import datetime as dt
import subprocess
import sys
import tempfile
from pathlib import Path

import openpyxl

from tests.benchmarks.measure import show
from tests.support import ROOT

# It runs in either tree, so it allows for the first release's names. A second thread measures the
# longest time for which the reading keeps the interpreter to itself.
PROBE = """
import psutil, sys, threading, time
from pathlib import Path
try:
    from engine.kinds.registry import readers
    from engine.reading.answers import Answers
    read = readers().read_file
except ImportError:
    from engine.importers.reading import Answers
    from engine.importers.files import read_file as read
pauses, sizes, done = [0.0], [0], threading.Event()
def watch():
    last = time.process_time()
    while not done.wait(0.01):
        pauses.append(time.process_time() - last)
        last += pauses[-1]
        if len(pauses) % 50 == 0:
            sizes.append(psutil.Process().memory_info().rss)
threading.Thread(target=watch).start()
start = time.process_time()
try:
    reading = read(Path(sys.argv[1]), Answers())
    seconds = time.process_time() - start
finally:
    done.set()
print(len(reading.tests), seconds, max(sizes) / 2**20, max(pauses))
"""


def rows(count):
    yield ["Patient ID", "Eye", "Test Date", "MD", "FP", "Technician", "Fovea"]
    for number in range(count):
        patient, (visit, eye) = number // 20, divmod(number % 20, 2)
        date = dt.date(2005, 1, 1) + dt.timedelta(patient % 3000 + 180 * visit)
        md = round(-2 - patient % 13 - 0.2 * visit - number * 7 % 11 / 10, 2)
        yield [
            f"P{patient}",
            ("OD", "OS")[eye],
            date,
            md,
            number % 9,
            "ABC"[number % 3],
            30 + visit % 7,
        ]


def main(folder, other, count=200_000):
    (folder / "fields.csv").write_text(
        "".join(f"{','.join(map(str, row))}\n" for row in rows(count))
    )
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in rows(count):
        sheet.append(row)
    book.save(folder / "fields.xlsx")
    for path in sorted(folder.iterdir()):
        ours, theirs = (
            subprocess.check_output([sys.executable, "-E", "-c", PROBE, path], cwd=tree).split()
            for tree in (ROOT, other)
        )
        assert int(ours[0]) == int(theirs[0]) == count
        names = ("core seconds", "peak MB", "longest hold, s")
        for name, one, two in zip(names, map(float, ours[1:]), map(float, theirs[1:]), strict=True):
            show(f"{path.name}: {name}", f"{one:.2f} against {two:.2f} ({one / two:.2f}×)")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name), Path(sys.argv[1]), *map(int, sys.argv[2:]))
