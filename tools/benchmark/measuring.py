"""What one command costs, from its start to its exit, with every process that it starts."""

import subprocess
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from tools.toolchain.cache import ToolError

SAMPLE_SECONDS = 0.4


@dataclass(frozen=True, kw_only=True)
class Cost:
    seconds: float
    megabytes: float  # At its peak.
    output: str


def measure(command: Sequence[str], folder: Path) -> Cost:
    samples, ended = [0], threading.Event()

    def sample() -> None:
        while not ended.wait(SAMPLE_SECONDS):
            samples.append(_memory(process))

    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        process = psutil.Popen(
            command, cwd=folder, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.PIPE
        )
        threading.Thread(target=sample, daemon=True).start()
        _, errors = process.communicate()
        seconds = time.perf_counter() - start
        ended.set()
        if process.returncode:
            raise ToolError(f"A measured command failed:\n{errors.decode()[-4000:]}")
        output.seek(0)
        return Cost(
            seconds=seconds,
            megabytes=max(samples) / 1e6,
            output=output.read(),
        )


def _memory(root: psutil.Process) -> int:
    """Proportional set sizes, so that a page which processes share counts once."""
    total = 0
    with suppress(psutil.Error):
        for each in (root, *root.children(recursive=True)):
            with suppress(psutil.Error):
                total += each.memory_full_info().pss
    return total
