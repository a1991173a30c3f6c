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
from tools.toolchain.cache import ToolError

SAMPLE_SECONDS = 0.4


@dataclass(frozen=True, kw_only=True)
class Cost:
    seconds: float
    megabytes: float  # At its peak.
    phases: Mapping[str, float]  # Seconds in each.
    output: str


def measure(command: Sequence[str], folder: Path) -> Cost:
    samples, phases, ended = [0], Counter[str](), threading.Event()

    def sample() -> None:
        while not ended.wait(SAMPLE_SECONDS):
            with suppress(psutil.Error):
                tree = [process, *process.children(recursive=True)]
                phases[phase(tree)] += 1
                samples.append(_memory(tree))

    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        process = psutil.Popen(
            command, cwd=folder, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.PIPE
        )
        sampler = threading.Thread(target=sample, daemon=True)
        sampler.start()
        _, errors = process.communicate()
        seconds = time.perf_counter() - start
        ended.set()
        sampler.join()
        if process.returncode:
            raise ToolError(f"A measured command failed:\n{errors.decode()[-4000:]}")
        output.seek(0)
        return Cost(
            seconds=seconds,
            megabytes=max(samples) / 1e6,
            phases={name: seconds * count / phases.total() for name, count in phases.items()},
            output=output.read(),
        )


def _memory(processes: Sequence[psutil.Process]) -> int:
    """Proportional set sizes, so that a page which processes share counts once."""
    total = 0
    for each in processes:
        with suppress(psutil.Error):
            total += each.memory_full_info().pss
    return total
