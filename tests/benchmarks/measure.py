"""Timing and memory for the benchmarks."""

import re
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from cmdstanpy import write_stan_json

import resources
from engine.inference.stan import MEMORY_SETTINGS
from installer.compile_stan import compile_programs


@dataclass
class Cost:
    seconds: float = 0.0
    core_seconds: float = 0.0
    peak_mb: float = 0.0  # this process and its children together


@contextmanager
def measured():
    cost, me, done = Cost(), psutil.Process(), threading.Event()

    def watch():
        while True:
            with suppress(psutil.Error):
                total = sum(p.memory_info().rss for p in [me, *me.children(recursive=True)])
                cost.peak_mb = max(cost.peak_mb, total / 1e6)
            if done.wait(0.25):
                return

    watcher = threading.Thread(target=watch)
    watcher.start()
    start, cpu = time.perf_counter(), sum(me.cpu_times()[:4])
    try:
        yield cost
    finally:
        cost.seconds = time.perf_counter() - start
        cost.core_seconds = sum(me.cpu_times()[:4]) - cpu
        done.set()
        watcher.join()


def reference_programs(folder):
    """Compiles the programs that ours are measured against."""
    compile_programs(Path(__file__).with_name("stan"), folder / "bin")
    return folder / "bin"


def seconds_per_gradient(program, data, folder):
    """From Stan's own count of them in a short run."""
    write_stan_json(str(folder / "data.json"), data)
    arguments = (
        "data file=data.json init=0.1 output file=out.csv sample num_warmup=0 adapt engaged=0 "
        "num_samples=10 algorithm=hmc stepsize=0.0001 engine=nuts max_depth=8"
    )
    command = [resources.PROGRAMS / program, *arguments.split()]
    subprocess.run(command, cwd=folder, env=MEMORY_SETTINGS, capture_output=True, check=True)
    text = (folder / "out.csv").read_text()
    steps = sum(int(line.split(",")[4]) for line in text.splitlines() if re.match(r"-?\d", line))
    return float(re.search(r"([\d.]+) seconds \(Sampling", text)[1]) / steps


def show(name, value):
    print(f"{name:<76} {value}", flush=True)
