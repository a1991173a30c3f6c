"""Which stacks may be previewed at once. Each takes an engine and its providers."""

import threading
from collections.abc import Iterable

from repot.model.properties import Properties

# The providers of the small stacks. A cloud's takes half a gigabyte, and so does `services`.
_LIGHT = {"kubernetes", "pulumi", "random", "repot", "tls"}


class Turns:
    """One heavy stack at a time, and beside it one light one."""

    def __init__(self) -> None:
        self._heavy, self._light = threading.Lock(), threading.Lock()

    def of(self, resources: Iterable[Properties]) -> threading.Lock:
        packages = {each["type"].partition(":")[0] for each in resources}
        return self._light if packages <= _LIGHT else self._heavy
