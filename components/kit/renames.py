"""Former names of resources, which keep their URNs valid across refactors. See docs/renaming.md."""

import copy
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary

import pulumi

from repot.model.lineage import Lineage, followed, split_step, step_of, type_chain
from repot.model.properties import label_of
from repot.model.stages import stage_type

_PLACEHOLDER = re.compile(r"\{([a-z_]+)\}")


@dataclass(frozen=True, kw_only=True)
class Rename:
    """A resource or component after one change, and what it was before. Children follow.

    In a name, a word in braces stands for any text, and for the same text throughout the row.
    """

    type: str
    """Its type now."""
    name: str
    """Its logical name now."""
    was: pulumi.Alias
    """Its former name, its former type, or both."""
    under: Sequence[str] = ()
    """Its nearest ancestors, outermost first, each as type::name."""
    was_under: Sequence[str] | None = None
    """The ancestors that stood in their place, if it moved."""

    def __post_init__(self) -> None:
        place: list[object] = [self.was.parent, self.was.stack, self.was.project]
        if any(each is not ... for each in place):
            raise self._error("`was` takes only a name and a type; give a move as `was_under`")
        if any("::" not in step for step in (*self._now, *self._before)):
            raise self._error("write each ancestor as type::name, in a list")
        known, used = (set(_PLACEHOLDER.findall("".join(it))) for it in (self._now, self._before))
        if unknown := used - known:
            raise self._error(f"{{{min(unknown)}}} is in neither `name` nor `under`")

    def undone(self, lineage: Lineage) -> Iterator[Lineage]:
        """Yield what a resource was before this change, if that was to it or to an ancestor."""
        for end in range(len(self._now), len(lineage) + 1):
            start = end - len(self._now)
            if found := self._pattern.fullmatch("\n".join(lineage[start:end])):
                before = [_filled(step, found) for step in self._before]
                below = followed(lineage[end:], lineage[end - 1], before[-1])
                yield (*lineage[:start], *before, *below)

    @cached_property
    def _now(self) -> Lineage:
        return (*self.under, step_of(self.type, self.name))

    @cached_property
    def _before(self) -> Lineage:
        type_ = self.was.type_ if isinstance(self.was.type_, str) else self.type
        name = self.was.name if isinstance(self.was.name, str) else self.name
        return (*(self.under if self.was_under is None else self.was_under), step_of(type_, name))

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        pieces = _PLACEHOLDER.split("\n".join(self._now))
        pattern = re.escape(pieces[0])
        for word, text in zip(pieces[1::2], pieces[2::2], strict=True):
            group = f"(?P<{word}>.+)"
            pattern += (f"(?P={word})" if group in pattern else group) + re.escape(text)
        return re.compile(pattern)

    def _error(self, remedy: str) -> ValueError:
        return ValueError(f"In the rename of {step_of(self.type, self.name)}, {remedy}.")


def _moved_into(stage: str, *steps: str) -> list[Rename]:
    """Return the rows for components that were at the top of a stack, and are now in its
    stage's."""
    under = [step_of(stage_type(stage), stage)]
    return [
        Rename(type=type_, name=name, under=under, was=pulumi.Alias(), was_under=[])
        for type_, name in map(split_step, steps)
    ]


# Append only, and never edit a row: a deployment may skip any number of releases.
RENAMES: list[Rename] = [
    *_moved_into(
        "addons",
        "repot:addons:Autoscaler::autoscaler",
        "repot:addons:Calico::calico",
        "repot:addons:EncryptedDisks::encrypted-disks",
        "repot:addons:MetalLb::metallb",
        "repot:addons:Namespace::namespace",
        "repot:addons:NvidiaDevicePlugin::nvidia-device-plugin",
        "repot:addons:NvidiaDriverInstaller::nvidia-driver-installer",
        "repot:addons:RegistryLogin::registry-login",
        "repot:addons:TraefikCrds::traefik-crds",
    ),
    *_moved_into(
        "storage",
        "repot:storage:Buckets::bucket",
        "repot:storage:Ceph::ceph",
        "repot:storage:Efs::efs",
        "repot:storage:Home::home",
    ),
    *_moved_into(
        "services",
        "repot:conda-store:CondaStore::conda-store",
        "repot:dask-gateway:DaskGateway::dask-gateway",
        "repot:extensions:ContainerExtension::{name}",
        "repot:extensions:HelmExtension::{name}",
        "repot:kit:CaBundle::ca-bundle",
        "repot:kit:GeneratedSecret::hub-token-{service}",
        "repot:services:Argo::argo",
        "repot:services:BackupSchedule::backup",
        "repot:services:ConfigCopy::config-copy",
        "repot:services:DiskSnapshots::snapshots",
        "repot:services:ForwardAuth::forward-auth",
        "repot:services:Healthchecks::healthchecks",
        "repot:services:JupyterHub::jupyterhub",
        "repot:services:Logs::logs",
        "repot:services:Monitoring::monitoring",
        "repot:services:NetworkPolicies::network-policies",
        "repot:services:Realm::realm",
        "repot:services:Ssh::ssh",
    ),
]


def add_renames(rows: Iterable[Rename]) -> None:
    """Add the former names that an operator or a plugin gave.

    They count for this run of the program.
    """
    RENAMES.extend(rows)


def former_lineages(lineage: Lineage, rows: Sequence[Rename] | None = None) -> list[Lineage]:
    """Return all that a resource has been, by undoing the rows from the last to the first."""
    found = [lineage]
    for row in reversed(RENAMES if rows is None else rows):
        found += [before for each in found for before in row.undone(each)]
    return list(dict.fromkeys(found))[1:]


# Each resource's lineage, and the parent, in a user's own program, at which we lose sight of it.
_placed: WeakKeyDictionary[pulumi.Resource, tuple[Lineage, pulumi.Resource | None]]
_placed = WeakKeyDictionary()


def labels_of(parent: pulumi.Resource | None, type_: str, name: str) -> list[str]:
    """Return what `patches` may call a resource: its present label, and then its former ones."""
    lineage, _ = _place(parent, type_, name)
    steps = [each[-1] for each in (lineage, *former_lineages(lineage))]
    return list(dict.fromkeys(label_of(*split_step(step)) for step in steps))


def apply_renames(
    declared: pulumi.ResourceTransformationArgs,
) -> pulumi.ResourceTransformationResult | None:
    """Give each resource an alias for every name that it has had.

    The engine would pass on a parent's, but only to children that have not moved since, and only
    while the state lacks the parent's new URN, which a failed run leaves there.
    """
    if declared.resource in _placed:  # The stack and each component around it ask for this.
        return None
    lineage, outside = _place(declared.opts.parent, declared.type_, declared.name)
    _placed[declared.resource] = lineage, outside
    former = [
        pulumi.Alias(name=split_step(each[-1])[1], type_=type_chain(each), parent=outside)
        for each in former_lineages(lineage)
    ]
    if not former:
        return None
    opts = copy.copy(declared.opts)
    opts.aliases = [*former, *(opts.aliases or ())]
    return pulumi.ResourceTransformationResult(declared.props, opts)


def _place(
    parent: pulumi.Resource | None, type_: str, name: str
) -> tuple[Lineage, pulumi.Resource | None]:
    above, outside = _placed[parent] if parent and parent in _placed else ((), parent)
    return (*above, step_of(type_, name)), outside


def _filled(step: str, found: re.Match[str]) -> str:
    return _PLACEHOLDER.sub(lambda word: found[word[1]], step)
