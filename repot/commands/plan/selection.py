"""The names that a caller gives, as sets and as stages."""

from collections.abc import Collection

from repot.deployment.deployment import Deployment
from repot.model.stages import STAGES, stage_named


def as_names(names: Collection[str]) -> set[str]:
    """Return names as a set. One name that is given bare is not taken for its letters."""
    return {names} if isinstance(names, str) else set(names)


def chosen_stages(deployment: Deployment, only: Collection[str]) -> list[str]:
    """Return the stages that `only` names, or all of them if it names none."""
    named = {stage_named(each, deployment.backend.prefix) for each in as_names(only)}
    return [stage for stage in STAGES if stage in (named or STAGES)]
