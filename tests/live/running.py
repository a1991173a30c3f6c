"""A repot command in the background, which a test stops, kills or cuts off on the way."""

import os
import re
import subprocess
from contextlib import suppress

import psutil
import tenacity

SEED = int(os.environ.get("FAULT_SEED", "1"))
# Who gets SIGKILL besides repot itself. Plugins have process groups of their own.
VICTIMS = {
    "everything": lambda process: process.children(recursive=True),
    "all but plugins": lambda process: process.children(),
    "only repot": lambda process: [],
}


class Running:
    def __init__(self, folder, *arguments, environment=None, program="repot"):
        self.process = psutil.Popen(
            [program, *arguments],
            cwd=folder.folder,
            env={**os.environ, **folder.environment, **(environment or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )
        self.said = ""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            self.kill("everything")
        self.process.stdout.close()

    def until(self, pattern, times=1):
        """Reads on until this many more lines have matched."""
        for line in self.process.stdout:
            self.said += line
            times -= bool(re.search(pattern, line))
            if not times:
                return
        raise AssertionError(f"It ended before {pattern}:\n{self.said[-6000:]}")

    @tenacity.retry(
        stop=tenacity.stop_after_delay(60), wait=tenacity.wait_fixed(0.01), reraise=True
    )
    def stall(self, argument):
        """Suspends the next child process that has this argument."""
        (child,) = [each for each in self.process.children() if argument in each.cmdline()]
        child.suspend()

    def kill(self, victims):
        """Gives the processes that were spared."""
        self.process.suspend()  # So that it starts no more.
        everyone, chosen = VICTIMS["everything"](self.process), VICTIMS[victims](self.process)
        for each in (self.process, *chosen):
            with suppress(psutil.NoSuchProcess):
                each.kill()
        self.process.wait()
        return [each for each in everyone if each not in chosen]

    def status(self):
        self.said += self.process.stdout.read()
        return self.process.wait()


def alive(processes):
    found = []
    for each in processes:
        with suppress(psutil.NoSuchProcess):
            found += [each.cmdline()] if each.is_running() and each.status() != "zombie" else []
    return found
