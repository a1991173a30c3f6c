"""The base of the components that each hold one stage of the platform."""

from typing import Any

import pulumi

from repot.components.kit.component import Component
from repot.components.kit.inputs import check_inputs
from repot.model.stages import stage_type


class Stage(Component):
    """A component that groups a stage's parts.

    Under its stage's name, its children have no prefix, so that plans, `patches` and consents call
    them `home` and not `storage-home`. Under any other name they have one, so that a program can
    declare several.
    """

    def __init__(
        self, stage: str, name: str, args: Any, opts: pulumi.ResourceOptions | None
    ) -> None:
        check_inputs(args)
        self._prefix = "" if name == stage else f"{name}-"
        super().__init__(stage_type(stage), name, opts)

    def part(self, name: str) -> str:
        """Return a child's logical name."""
        return self._prefix + name
