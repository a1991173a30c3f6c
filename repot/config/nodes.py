"""What providers share: node groups, their taints, and selectors on a cluster made elsewhere."""

import re
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, Field, ValidationInfo, field_validator, model_validator

from repot.config.base import Count, LabelKey, LabelValue, Line, Positive, Section, matching
from repot.config.findings import Finding

ROLES = ("general", "user", "worker")

T = TypeVar("T")


class Taint(Section):
    key: LabelKey
    value: LabelValue | None = None
    effect: Literal["NoSchedule", "PreferNoSchedule", "NoExecute"]

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, data: Any) -> Any:
        if not isinstance(data, str):
            return data
        parts = re.fullmatch(r"(?P<key>[^=:]+)(?:=(?P<value>[^=:]+)?)?:(?P<effect>\w+)", data)
        if not parts:
            raise ValueError("must be key=value:Effect, such as dedicated=gpu:NoSchedule")
        return parts.groupdict()


class NodeGroup(Section):
    instance: Annotated[
        str,
        matching(r"\w[\w.-]*(?:, ?\w[\w.-]*)*", "an instance type, or several with commas between"),
    ]
    min_nodes: Count = 0
    max_nodes: Positive = Field(default=1, validate_default=True)
    taints: list[Taint] = Field(default_factory=list)
    spot: bool = False

    @property
    def instance_types(self) -> list[str]:
        return [name.strip() for name in self.instance.split(",")]

    @property
    def own_labels(self) -> Mapping[str, str]:
        """The labels that the config puts on its nodes, besides the group's name."""
        return {}

    def gpu_count(self, built_in: int | None) -> int | None:
        """Return how many GPUs a node offers to pods, given its machine's. None is not known."""
        return built_in

    @field_validator("instance", mode="before")
    @classmethod
    def _from_list(cls, value: Any) -> Any:
        if isinstance(value, list) and all(isinstance(name, str) for name in value):
            return ",".join(value)
        return value

    @field_validator("max_nodes")
    @classmethod
    def _not_below_minimum(cls, value: int, info: ValidationInfo) -> int:
        if value < info.data.get("min_nodes", 0):
            raise ValueError("is below min_nodes; raise it (it defaults to 1), or lower min_nodes")
        return value


Group = TypeVar("Group", bound=NodeGroup)


def has_every_role(groups: dict[str, T]) -> dict[str, T]:
    if missing := [role for role in ROLES if role not in groups]:
        raise ValueError(f"must have general, user and worker; add {' and '.join(missing)}")
    return groups


def with_default_taints(groups: dict[str, Group]) -> dict[str, Group]:
    """Taint each group but `general` against system pods, unless it lists its own taints."""
    dedicated = Taint(key="dedicated", value="nebari", effect="NoSchedule")
    return {
        name: group
        if name == "general" or "taints" in group.model_fields_set
        else group.model_copy(update={"taints": [dedicated]})
        for name, group in groups.items()
    }


def without_spot(block: str, groups: Mapping[str, NodeGroup]) -> Iterator[Finding]:
    """Yield an error for each group that asks for spot machines, on a cloud that has none."""
    for name, group in groups.items():
        if group.spot:
            message = "cannot be true: this cloud has no spot machines; remove it"
            yield Finding((block, "node_groups", name, "spot"), message)


def with_one_instance_type(block: str, groups: Mapping[str, NodeGroup]) -> Iterator[Finding]:
    """Yield an error for each group with several machine types, on a cloud that cannot mix them."""
    for name, group in groups.items():
        if len(group.instance_types) > 1:
            message = "must be one instance type: a pool on this cloud cannot mix them"
            yield Finding((block, "node_groups", name, "instance"), message)


def default_groups(general: str, others: str) -> Any:
    """Return a `node_groups` field that defaults to the three groups, of these instance types."""
    groups = {
        "general": {"instance": general, "min_nodes": 1, "max_nodes": 1},
        "user": {"instance": others, "min_nodes": 0, "max_nodes": 5},
        "worker": {"instance": others, "min_nodes": 0, "max_nodes": 5},
    }
    return Field(default=groups, validate_default=True)


class NodeSelector(Section):
    key: LabelKey
    value: LabelValue


class ExistingCluster(Section):
    """The `existing` and `local` blocks."""

    kube_context: Line | None = None
    node_selectors: Annotated[dict[str, NodeSelector], AfterValidator(has_every_role)] = Field(
        default_factory=lambda: {
            role: NodeSelector(key="kubernetes.io/os", value="linux") for role in ROLES
        }
    )
