"""Every resource that an example has ever declared, as an indented tree of type::name."""

from dataclasses import dataclass
from functools import reduce

from repot.model.lineage import split_step, step_of, type_chain
from repot.model.properties import UNKNOWN, reveal

RETIRED = "  # retired: "
_NAMED = " = "
_INDENT = "  "
# The first of these inputs that a resource has is its name outside Pulumi.
_NAME_INPUTS = (
    *("metadata.name", "creationToken", "bucket", "nodeGroupName", "addonName"),
    *("alias", "clientId", "username", "realm", "name", "namePrefix"),
    *("authenticator", "policyArn", "principalArn", "role", "tags.Name"),
)
_SCOPE_INPUTS = ("metadata.namespace", "namespace")


@dataclass(frozen=True, order=True)
class Entry:
    stage: str
    lineage: tuple
    physical: str = ""
    retired: str = ""  # Why it is gone.
    former: frozenset = frozenset()  # For a declared one, the `urn`s that it has as aliases.

    @property
    def urn(self):
        return short_urn(self.stage, self.lineage)

    @property
    def type(self):
        return split_step(self.lineage[-1])[0]

    @property
    def name(self):
        return split_step(self.lineage[-1])[1]


def short_urn(stage, lineage):
    """With the stage in place of the stack and project."""
    return f"{stage}::{type_chain(lineage)}::{split_step(lineage[-1])[1]}"


def entries_of(stacks):
    entries = []
    for stage, declared in stacks.items():
        lineages = {}
        for each in declared:
            lineages[each.urn] = (*lineages.get(each.parent, ()), step_of(each.type, each.name))
            former = frozenset(f"{stage}::{urn.split('::', 2)[2]}" for urn in each.former_urns)
            entries.append(Entry(stage, lineages[each.urn], _physical(each), former=former))
    return sorted(entries)


def _physical(resource):
    def first(paths):
        inputs = reveal(resource.inputs)
        values = (reduce(_within, path.split("."), inputs) for path in paths)
        return next((each for each in values if _is_name(each)), "")

    name = "" if resource.is_provider else first(_NAME_INPUTS)
    return name and "/".join(filter(None, (first(_SCOPE_INPUTS), name)))


def _is_name(value):
    """Another resource's ID is not. `Deployed` makes those of logical names."""
    return isinstance(value, str) and value != UNKNOWN and not value.endswith("-id")


def _within(value, key):
    return value.get(key) if isinstance(value, dict) else None


def read(path):
    entries, above = [], []
    for line in path.read_text().splitlines() if path.exists() else ():
        text, _, retired = line.partition(RETIRED)
        step, _, physical = text.strip().partition(_NAMED)
        above[(len(text) - len(text.lstrip())) // len(_INDENT) :] = [step]
        if len(above) > 1:
            entries.append(Entry(above[0], tuple(above[1:]), physical, retired.strip()))
    return entries


def append(path, declared):
    """Adds the new ones in their places. Every line that is there stays as it is."""
    entries = {(each.stage, each.lineage): each for each in (*declared, *read(path))}
    lines, stage = [], None
    for each in sorted(entries.values()):
        if each.stage != stage:
            lines.append(stage := each.stage)
        lines.append(
            _INDENT * len(each.lineage)
            + each.lineage[-1]
            + (each.physical and _NAMED + each.physical)
            + (each.retired and RETIRED + each.retired)
        )
    path.write_text("".join(f"{line}\n" for line in lines))
