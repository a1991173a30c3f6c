"""The step that gives a deployment the safe defaults which restart pods or change secrets."""

from repot.errors import RefusedError
from repot.model.upgrades import HARDEN, POD_CODE, RELEASE
from repot.operations.upgrades.moving import Goal
from repot.operations.upgrades.steps import Step


class Harden(Step):
    name = HARDEN
    summary = "Gives pods repot's safe defaults, and rotates the secrets that were exposed."
    way_back = "There is none in place. The backup that is made first has the data as it was."
    after = (RELEASE, POD_CODE)
    has_way_back = False

    def is_due(self) -> bool:
        return HARDEN not in self.mover.upgrades.done

    def backward(self) -> Goal:
        raise RefusedError(self.way_back)
