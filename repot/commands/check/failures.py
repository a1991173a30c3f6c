"""How a check says that it did not pass."""

from repot.errors import RepotError


class CheckFailedError(RepotError):
    """All is deployed as far as this stack, but it does not work yet."""


class Doubt(RepotError):
    """A check's result that is only a warning.

    It may well be intended, and waiting would not change it.
    """
