"""How the processes of a run are found again, even after it has crashed."""

import uuid
from contextlib import suppress

import psutil

# Plugins have process groups of their own, but they inherit the environment.
MARK_VARIABLE = "REPOT_RUN"
THIS_RUN = uuid.uuid4().hex


def marked(run: str) -> list[psutil.Process]:
    """Return the processes on this machine that a run started, however far down."""
    return [
        each
        for each in psutil.process_iter(["environ"])
        if (each.info["environ"] or {}).get(MARK_VARIABLE, "").startswith(run)
    ]


def end(processes: list[psutil.Process]) -> None:
    for each in processes:
        with suppress(psutil.NoSuchProcess):
            each.kill()


def is_running(pid: int) -> bool:
    try:
        return bool(psutil.Process(pid).status() != psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return False
