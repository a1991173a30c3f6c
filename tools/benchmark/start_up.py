"""Times the commands that need no cluster, beside Nebari's own `validate` on the same file."""

import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from packaging.version import Version

from tools.benchmark.measuring import measure
from tools.legacy.release import Nebari

RUNS = 9
# On a cloud, Nebari's `validate` would also call that cloud.
CONFIG = Path(__file__).resolve().parents[2] / "examples" / "existing.yaml"
RECORDING = CONFIG.parents[1] / "tests/recordings/aws-2025.10.1-whole.tar.xz"


def median_seconds(command: Sequence[str | Path]) -> float:
    def once() -> float:
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        return time.perf_counter() - start

    once()  # It compiles the bytecode.
    return statistics.median(once() for _ in range(RUNS))


def report() -> None:
    repot, nebari = Path(sys.executable).with_name("repot"), Nebari(Version("2025.10.1"))
    print("\n| Command | Seconds |\n|---|---|")
    for program, *arguments in (
        (repot, "--help"),
        (repot, "validate --quick", "-c", CONFIG),
        (nebari.install(), "validate", "-c", CONFIG),
    ):
        seconds = median_seconds([program, *str(arguments[0]).split(), *arguments[1:]])
        print(f"| `{Path(program).name} {arguments[0]}` | {seconds:.2f} |")
    with tempfile.TemporaryDirectory() as folder, tarfile.open(RECORDING) as recording:
        recording.extractall(folder)
        (config,) = Path(folder).rglob("nebari-config.yaml")
        cost = measure([str(repot), "import", "--offline", "--from", "."], config.parent)
    print(f"| `repot import --offline`, {cost.megabytes:.0f} MB | {cost.seconds:.2f} |")
