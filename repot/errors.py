"""The errors that the Python API raises on purpose."""

from repot.redaction import redact


class RepotError(Exception):
    """An error that the operator can act on. The message says how, and holds no secret."""

    def __str__(self) -> str:
        return redact(super().__str__())


class RefusedError(RepotError):
    """A refusal to go on, because that could lose data. Nothing was changed."""


class DeclinedError(RepotError):
    """The `confirm` callback said no to a plan."""


class EngineError(RepotError):
    """A failure of Pulumi.

    What it had done by then is in state, and the next run goes on from there.
    """


class MissingStateError(RepotError):
    """One of Nebari's states is not where it was looked for."""
