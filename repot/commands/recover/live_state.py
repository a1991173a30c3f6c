"""One stack's state, as the live system and whatever state remains give it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from repot.commands.recover.discovery import seed
from repot.commands.recover.live_replay import Survey, is_generated, is_known
from repot.engine.declaration import Declaration, Registration
from repot.migrate.checkpoint import encoded, entries_of
from repot.migrate.releases import RELEASE
from repot.model.data import DATA_KINDS
from repot.model.properties import Properties, reveal, secret
from repot.state.stack_state import ResourceState, StackState

_NAMING = ("apiVersion", "kind", "metadata", "name", "namespace")


@dataclass(frozen=True)
class LiveStack:
    """One stack as the live system has it, together with whatever state remains."""

    state: StackState
    # With the config at hand, and then with the one last deployed, if that is another.
    surveys: Sequence[Survey]

    @property
    def exports(self) -> Properties:
        return self.surveys[0].declaration.exports

    @property
    def exists(self) -> bool:
        return any(each.existing for each in self.surveys)

    @property
    def former_urns(self) -> dict[str, str]:
        return {new.urn: new.urn_in(self.state.resources) for new in self._declared()}

    def entries(self) -> list[ResourceState]:
        """Return the entries that go over the stored ones, in a checkpoint's spelling."""
        now, *earlier = self.surveys
        made = _entries(now)
        for deployed in earlier:
            made |= _as_deployed(deployed, now)
        former = self.former_urns
        generated = {new.urn for new in self._declared() if is_generated(new)}
        wanted = []
        for urn, entry in made.items():
            stored = self.state.resources.get(former.get(urn, urn))
            if stored is None or (stored["urn"] == urn and urn not in self.state.managed):
                wanted.append(entry)
            elif urn in generated or (entry["custom"] and entry["id"] != stored["id"]):
                wanted.append(entry | {"urn": stored["urn"], "type": stored["type"]})
        return [encoded(each) for each in wanted]

    def absent_data(self, is_rested_on: bool) -> Iterator[Registration]:
        """Yield the data that is missing.

        It should be there, since a later stack or something that depends on it is.
        """
        survey = self.surveys[-1]
        needed = {urn for new in survey.existing for urn in new.dependencies}
        for new in reversed(survey.declaration.resources):
            if new.urn in needed:
                needed |= {*new.dependencies}
            is_data = new.custom and (new.protect or new.type in DATA_KINDS)
            is_there = (
                new.urn in survey.found or new.urn_in(self.state.resources) in self.state.data
            )
            if (
                is_data
                and not (is_there or is_generated(new))
                and (is_rested_on or new.urn in needed)
            ):
                yield new

    def _declared(self) -> Iterator[Registration]:
        return (new for each in self.surveys for new in each.declaration)


def _entries(survey: Survey) -> dict[str, ResourceState]:
    def learnt(new: Registration) -> Properties:
        return seed(new.type, new.inputs, survey.found[new.urn], new.secret_outputs)

    lacking = {
        new.urn
        for new in survey.declaration
        if new.custom and not (is_known(new.inputs) if new.is_provider else new.urn in survey.found)
    }
    return {each["urn"]: each for each in entries_of(survey.declaration, lacking, learnt)}


def _as_deployed(deployed: Survey, now: Survey) -> dict[str, ResourceState]:
    """Return entries with the inputs that were deployed.

    The next plan then shows what has been edited since.
    """
    ours = {new.urn: new for new in now.declaration}
    hidden = [_concealed(old, ours.get(old.urn)) for old in deployed.declaration]
    declaration = Declaration(root=now.declaration.root, resources=hidden, warnings=[])
    entries = _entries(Survey(declaration, deployed.found))
    return {
        urn: entry
        for urn, entry in entries.items()
        if urn not in ours or (urn in deployed.found and not _runs(ours[urn], now))
    }


def _runs(new: Registration, survey: Survey) -> bool:
    """Return whether a release runs with the declared values.

    `--only` can deploy one ahead of the config's copy.
    """
    found = survey.found.get(new.urn)
    return new.type == RELEASE and found is not None and found.live["values"] == new.plain["values"]


def _concealed(old: Registration, new: Registration | None) -> Registration:
    """Return a resource with its possible secrets marked.

    The copy does not say which of its values came from the environment, and so are secret.
    """
    if new is None and (not old.custom or is_generated(old)):
        return old
    ours: Mapping[str, object] = new.inputs if new else {}
    inputs = {
        key: ours[key]
        if key in ours and reveal(ours[key]) == reveal(value)
        else (value if key in _NAMING else secret(value))
        for key, value in old.inputs.items()
    }
    return replace(old, inputs=inputs)
