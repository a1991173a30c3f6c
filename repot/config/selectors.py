"""Profiles whose pods no node group of the config would take."""

from collections.abc import Iterator, Mapping
from typing import Any

from repot.config.findings import Finding
from repot.config.keys import KeyPath, select
from repot.config.nodes import NodeGroup, Taint
from repot.config.problems import nearest
from repot.config.providers import PROVIDER_BLOCKS, PROVIDERS
from repot.config.root import Config

Groups = Mapping[str, NodeGroup]

_INSTANCE_LABELS = ("node.kubernetes.io/instance-type", "beta.kubernetes.io/instance-type")
_SERVER = "profiles.jupyterlab.*"
# A block of pod settings, its selector's key, and the group whose taints its pods tolerate.
_PODS = (
    (f"{_SERVER}.kubespawner_override", "node_selector", "user"),
    (f"{_SERVER}.profile_options.*.choices.*.kubespawner_override", "node_selector", "user"),
    ("profiles.dask_worker.*.worker_extra_pod_config", "nodeSelector", "worker"),
    ("profiles.dask_worker.*.scheduler_extra_pod_config", "nodeSelector", "worker"),
)


def unschedulable(config: Config, data: dict[str, Any]) -> Iterator[Finding]:
    """Only warnings, since the cluster may have nodes that the config does not know."""
    block = PROVIDER_BLOCKS[config.provider]
    groups: Groups = getattr(getattr(config, block), "node_groups", {})
    for pattern, key, role in _PODS if groups else ():
        for path, pod in select(data, pattern):
            selector = pod.get(key) if isinstance(pod, dict) else None
            for label, value in selector.items() if isinstance(selector, dict) else ():
                place: KeyPath = (*path, key, label)
                if label in _INSTANCE_LABELS:
                    problem = _of_instance(str(value), groups)
                elif label in PROVIDERS[config.provider].group_labels:
                    problem = _of_group(str(value), groups, pod, role)
                else:
                    continue
                if problem:
                    yield Finding(place, problem, warning=True, given=((block, "node_groups"),))


def _of_instance(value: str, groups: Groups) -> str | None:
    known = sorted({each for group in groups.values() for each in group.instance_types})
    if value in known:
        return None
    return f"is no node group's instance type, so its pods would wait; use {' or '.join(known)}"


def _of_group(value: str, groups: Groups, pod: Mapping[str, Any], role: str) -> str | None:
    if value not in groups:
        of_instance = [name for name, group in groups.items() if value in group.instance_types]
        meant = " or ".join(of_instance) or nearest(value, groups)
        advice = f"did you mean {meant}?" if meant else f"use one of {', '.join(groups)}"
        return f"names no node group, so its pods would wait; {advice}"
    for taint in groups[value].taints:
        is_hard = taint.effect != "PreferNoSchedule"
        if is_hard and taint not in groups[role].taints and not _tolerates(pod, taint):
            return (
                f"names a node group with the taint {taint.key}, so its pods would wait; add "
                "`tolerations` for it beside the selector"
            )
    return None


def _tolerates(pod: Mapping[str, Any], taint: Taint) -> bool:
    # The clouds' API servers add a toleration for each extended resource, such as a GPU.
    if taint.key.endswith("/gpu"):
        return True
    listed = pod.get("tolerations")
    return any(
        each.get("key") in (None, taint.key)
        and each.get("effect") in (None, taint.effect)
        and (each.get("operator") == "Exists" or each.get("value") == taint.value)
        for each in (listed if isinstance(listed, list) else ())
        if isinstance(each, dict)
    )
