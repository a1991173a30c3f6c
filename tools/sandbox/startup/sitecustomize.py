"""Every Python in a sandbox runs this first. It saves work that each engine run would repeat."""

import gc
import os
import sys

# The language host asks the first at each run, and the Kubernetes provider the second.
REPEATED = (["pip", "list"], ["eks", "get-token"])
REMEMBER_SECONDS = 300  # A token lasts for 14 minutes.
ASKING = "SANDBOX_ASKING"


def answer_from_memory() -> None:
    """Print what this command printed before under the same conditions, and exit."""
    # Imported here, since every other process would pay for them.
    import fcntl
    import hashlib
    import subprocess
    import time
    from pathlib import Path

    home = Path.home()
    files = [*map(Path, sys.path), *home.glob(".aws/*")]
    variables = {n: v for n, v in os.environ.items() if n.startswith(("AWS_", "KUBERNETES_"))}
    files += [Path(value) for name, value in variables.items() if name.endswith("_FILE")]
    conditions = (
        sys.orig_argv,
        sorted(variables.items()),
        [(file, file.stat().st_mtime_ns) for file in files if file.exists()],
        time.time() // REMEMBER_SECONDS,
    )
    memory = Path(os.environ["SANDBOX_MEMORY"])
    memory.mkdir(exist_ok=True)
    with (memory / hashlib.sha256(repr(conditions).encode()).hexdigest()).open("a+b") as answer:
        fcntl.flock(answer, fcntl.LOCK_EX)  # Stacks that run side by side ask at the same moment.
        answer.seek(0)
        if output := answer.read():
            _exit(output, 0)
        command = [sys.executable, *sys.orig_argv[1:]]
        done = subprocess.run(command, env={**os.environ, ASKING: "1"}, stdout=subprocess.PIPE)
        if done.returncode == 0:
            answer.write(done.stdout)
    _exit(done.stdout, done.returncode)


def _exit(output: bytes, status: int) -> None:
    sys.stdout.buffer.write(output)
    sys.stdout.flush()
    os._exit(status)  # Python takes SystemExit at this point for a failure to start.


# Loading the SDKs makes millions of objects, and none of them is garbage.
gc.set_threshold(100_000)
if sys.orig_argv[2:4] in REPEATED and os.environ.get("SANDBOX_MEMORY") and ASKING not in os.environ:
    answer_from_memory()
