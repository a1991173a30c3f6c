"""The base of every component."""

from collections.abc import Sequence
from typing import Any

import pulumi

from repot.components.kit.renames import apply_renames
from repot.model.data import HOLDS_OUTPUT, holds_key


class Component(pulumi.ComponentResource):
    """Parents its children, applies the table of renames, and marks data."""

    def __init__(self, type_: str, name: str, opts: pulumi.ResourceOptions | None) -> None:
        # Children inherit a transformation, so only the outermost component adds it.
        if not (opts and isinstance(opts.parent, Component)):
            renames = pulumi.ResourceOptions(transformations=[apply_renames])
            opts = pulumi.ResourceOptions.merge(opts, renames)
        super().__init__(type_, name, opts=opts)
        self._logical_name = name
        self._holds: dict[str, str] = {}

    def part(self, name: str) -> str:
        """A child's logical name. A URN has its parent's type but not its parent's name."""
        return f"{self._logical_name}-{name}"

    def child(
        self,
        *,
        data: str | None = None,
        depends_on: Sequence[pulumi.Resource] = (),
        **options: Any,
    ) -> pulumi.ResourceOptions:
        """Options for a child. `data` protects it, and is what a refusal says that it holds."""
        opts = pulumi.ResourceOptions(parent=self, depends_on=list(depends_on), **options)
        if data is not None:

            def remember(declared: pulumi.ResourceTransformationArgs) -> None:
                self._holds[holds_key(declared.type_, declared.name)] = data

            opts.protect = True
            opts.transformations = [remember]
        return opts

    def register_outputs(self, outputs: pulumi.Inputs) -> None:
        super().register_outputs({**outputs, HOLDS_OUTPUT: self._holds} if self._holds else outputs)
