"""How a check says that it did not pass."""

from repot.errors import RepotError


class CheckFailedError(RepotError):
    """All is deployed as far as this stack, but it does not work yet."""


class Doubt(RepotError):
    """It may well be meant that way, and waiting would not change it."""
