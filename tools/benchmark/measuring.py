"""What one command costs, from its start to its exit, with every process that it starts."""

import subprocess
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from tools.benchmark.phases import phase
from tools.sandbox import Sandbox
from tools.toolchain.cache import ToolError

SAMPLE_SECONDS = 0.4
# How a sandbox speeds up Go and Python. An operator's machine has neither, for either tool.
_UNTUNED = ("env", "-u", "GOGC", "-u", "PYTHONPATH")


@dataclass(frozen=True, kw_only=True)
class Cost:
    seconds: float
    busy_seconds: float  # Of all cores, so with the servers that answer it.
    megabytes: float  # At its peak.
    phases: Mapping[str, float]  # Seconds in each.
    output: str


def measure_in(box: Sandbox, command: Sequence[str | Path], folder: Path) -> Cost:
    return measure(box.command(*_UNTUNED, *command), folder)


def measure(command: Sequence[str], folder: Path) -> Cost:
    samples, phases, ended = [0], Counter[str](), threading.Event()

    def sample() -> None:
        while not ended.wait(SAMPLE_SECONDS):
            with suppress(psutil.Error):
                tree = [process, *process.children(recursive=True)]
                phases[phase(tree)] += 1
                samples.append(_memory(tree))

    with tempfile.TemporaryFile("w+") as output:
        start, busy = time.perf_counter(), _busy()
        process = psutil.Popen(
            command, cwd=folder, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.PIPE
        )
        sampler = threading.Thread(target=sample, daemon=True)
        sampler.start()
        _, errors = process.communicate()
        seconds, busy = time.perf_counter() - start, _busy() - busy
        ended.set()
        sampler.join()
        if process.returncode:
            raise ToolError(f"A measured command failed:\n{errors.decode()[-4000:]}")
        output.seek(0)
        return Cost(
            seconds=seconds,
            busy_seconds=busy,
            megabytes=max(samples) / 1e6,
            phases={name: seconds * count / phases.total() for name, count in phases.items()},
            output=output.read(),
        )


def _busy() -> float:
    times = psutil.cpu_times()
    return float(times.user + times.system)


def _memory(processes: Sequence[psutil.Process]) -> int:
    """Proportional set sizes, so that a page which processes share counts once."""
    total = 0
    for each in processes:
        with suppress(psutil.Error):
            total += each.memory_full_info().pss
    return total
