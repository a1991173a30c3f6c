"""The errors that the Python API raises on purpose."""

from repot.redaction import redact


class RepotError(Exception):
    """Something the operator can act on. The message says what, and holds no secret."""

    def __str__(self) -> str:
        return redact(super().__str__())


class RefusedError(RepotError):
    """Going on could lose data, so nothing was changed."""


class DeclinedError(RepotError):
    """The `confirm` callback said no to a plan."""


class EngineError(RepotError):
    """Pulumi failed. What it had done by then is in state, and the next run goes on from there."""


class MissingStateError(RepotError):
    """One of Nebari's states is not where it was looked for."""
