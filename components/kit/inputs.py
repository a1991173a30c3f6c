"""Helpers for arguments that may be Outputs, and the check for those that may not."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, is_dataclass
from inspect import isawaitable
from typing import Any, TypeVar

import pulumi

T = TypeVar("T")
U = TypeVar("U")

# One ID for each subnet, by a lasting name or in a list. The whole list may be one Output.
SubnetIds = Mapping[str, pulumi.Input[str]] | pulumi.Input[Sequence[pulumi.Input[str]]]


def applied(value: pulumi.Input[T], function: Callable[[T], U]) -> pulumi.Input[U]:
    """Return the function's result for a value. It is an Output only if the value is one."""
    if isinstance(value, pulumi.Output) or isawaitable(value):
        later: pulumi.Output[T] = pulumi.Output.from_input(value)
        return later.apply(function)
    return function(value)


def after(value: pulumi.Input[T], *resources: pulumi.Resource) -> pulumi.Output[T]:
    """Return a value, so that whatever uses it is deployed after these resources.

    It waits for their URNs, which are always known. A new resource's ID would make the value
    unknown in a preview, and so plan to replace whatever uses it.
    """
    together = pulumi.Output.all(value, *(resource.urn for resource in resources))
    return together.apply(lambda known: known[0])


def subnets_by_name(subnet_ids: SubnetIds, count: int | None) -> dict[str, pulumi.Input[str]]:
    """Return subnets' IDs by name. A plain ID is its own name, and an Output goes by position."""
    if isinstance(subnet_ids, Mapping):
        return dict(subnet_ids)
    if isinstance(subnet_ids, Sequence):
        return {
            subnet if isinstance(subnet, str) else f"subnet-{position}": subnet
            for position, subnet in enumerate(subnet_ids)
        }
    if count is None:
        raise pulumi.RunError(
            "`subnet_ids` is one Output, so a preview cannot tell how many subnets there are. "
            "Give `subnet_count` too."
        )

    def counted(known: Sequence[str]) -> Sequence[str]:
        if len(known) != count:
            raise pulumi.RunError(f"`subnet_count` is {count}, but there are {len(known)} subnets.")
        return known

    given: pulumi.Output[Any] = pulumi.Output.from_input(subnet_ids)
    listed = given.apply(counted)
    return {f"subnet-{position}": listed[position] for position in range(count)}


def check_inputs(args: Any) -> None:
    """Refuse an Output in any field of a dataclass, at any depth, that must be a plain value."""
    for field in fields(args):
        takes_outputs = any(
            word in str(field.type) for word in ("Input", "Output", "Any", "SubnetIds")
        )
        for value in _leaves(getattr(args, field.name)):
            if is_dataclass(value):
                check_inputs(value)
            elif isinstance(value, pulumi.Output) and not takes_outputs:
                raise pulumi.RunError(
                    f"`{type(args).__name__}.{field.name}` cannot be an Output, because it must "
                    "be known while the resources are declared. Give a plain value."
                )


def _leaves(value: Any) -> list[Any]:
    items = list(value.values()) if isinstance(value, Mapping) else value
    if not isinstance(items, list | tuple):
        return [value]
    return [leaf for item in items for leaf in _leaves(item)]
