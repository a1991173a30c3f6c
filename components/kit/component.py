"""The base of every component."""

import copy
from collections.abc import Container, Sequence
from typing import Any

import pulumi

from repot.components.kit.renames import apply_renames, labels_of
from repot.model.claims import storage_requests
from repot.model.data import DATA_KINDS, HOLDS_OUTPUT, holds_key
from repot.model.pulumi_internals import sdk_types


def protect_data(
    declared: pulumi.ResourceTransformationArgs,
) -> pulumi.ResourceTransformationResult | None:
    """Protect whatever holds data, unless its author has said otherwise."""
    if declared.opts.protect is not None:
        return None
    if not (declared.type_ in DATA_KINDS or _makes_claims(declared)):
        return None
    return protected(declared)


def protected(declared: pulumi.ResourceTransformationArgs) -> pulumi.ResourceTransformationResult:
    """Return a resource as it was declared, but with `protect` set."""
    opts = copy.copy(declared.opts)
    opts.protect = True
    return pulumi.ResourceTransformationResult(declared.props, opts)


def _makes_claims(declared: pulumi.ResourceTransformationArgs) -> bool:
    spec = declared.props.get("spec") if declared.type_.startswith("kubernetes:") else None
    return any(
        storage_requests(
            sdk_types.input_type_to_dict(spec) if sdk_types.is_input_type(type(spec)) else spec
        )
    )


# What every resource goes through, in a component or directly in one of our stacks.
SAFEGUARDS = (apply_renames, protect_data)


class Component(pulumi.ComponentResource):
    """The base class of components.

    It parents its children, applies the table of renames, and protects data.
    """

    def __init__(self, type_: str, name: str, opts: pulumi.ResourceOptions | None) -> None:
        # Children inherit transformations, so only the outermost component adds them.
        if not (opts and isinstance(opts.parent, Component)):
            safeguards = pulumi.ResourceOptions(transformations=list(SAFEGUARDS))
            opts = pulumi.ResourceOptions.merge(opts, safeguards)
        super().__init__(type_, name, opts=opts)
        self._logical_name = name
        self._holds: dict[str, str] = {}

    def part(self, name: str) -> str:
        """Return a child's logical name. A URN has its parent's type but not its parent's name."""
        return f"{self._logical_name}-{name}"

    def patch_key(self, patches: Container[str], type_: str, name: str) -> str:
        """Return the key in `patches` for a child. An operator may have it under a former name."""
        labels = labels_of(self, type_, name)
        return next((label for label in labels if label in patches), labels[0])

    def child(
        self,
        *,
        data: str | None = None,
        depends_on: Sequence[pulumi.Resource] = (),
        **options: Any,
    ) -> pulumi.ResourceOptions:
        """Return the options for a child.

        `data` tells a refusal what it holds, and protects any kind.
        """
        opts = pulumi.ResourceOptions(parent=self, depends_on=list(depends_on), **options)
        if data is not None:

            def remember(declared: pulumi.ResourceTransformationArgs) -> None:
                self._holds[holds_key(declared.type_, declared.name)] = data

            opts.protect = True
            opts.transformations = [remember]
        return opts

    def register_outputs(self, outputs: pulumi.Inputs) -> None:
        super().register_outputs({**outputs, HOLDS_OUTPUT: self._holds} if self._holds else outputs)
