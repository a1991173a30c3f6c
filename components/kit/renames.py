"""Former names of resources, which keep their URNs valid across refactors."""

from dataclasses import dataclass

import pulumi


@dataclass(frozen=True, kw_only=True)
class Rename:
    """A resource or component as it is now, and what it was before. Children follow."""

    type: str
    name: str
    was: pulumi.Alias


# Append only: a deployment may skip any number of releases.
RENAMES: list[Rename] = []


def apply_renames(
    declared: pulumi.ResourceTransformationArgs,
) -> pulumi.ResourceTransformationResult | None:
    former = [row.was for row in RENAMES if (row.type, row.name) == (declared.type_, declared.name)]
    if not former:
        return None
    opts = pulumi.ResourceOptions.merge(declared.opts, pulumi.ResourceOptions(aliases=former))
    return pulumi.ResourceTransformationResult(declared.props, opts)
