"""Less garbage collection, which would otherwise take a fifth of a deploy's time."""

import atexit
import gc

# For the engine and its providers, unless the operator has set it. More costs much memory.
GO_SETTINGS = {"GOGC": "200"}


def reduce_garbage_collection() -> None:
    """Collect garbage less often.

    Loading the SDKs makes millions of objects, and none of them is garbage.
    """
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)  # Or Python would look through them all as it ends.
