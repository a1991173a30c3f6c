"""Asks a cloud, with read-only calls, whether it would make what a config describes."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial

from repot.config import Config
from repot.config.findings import Finding
from repot.config.keys import KeyPath
from repot.config.nodes import NodeGroup
from repot.config.problems import nearest
from repot.errors import RepotError
from repot.model.clouds.registry import PROVIDER_BLOCKS
from repot.model.machines import Machine
from repot.model.nodes import is_within, minor_version, version_numbers
from repot.model.releases import NEWEST_KUBERNETES, is_too_new

STATE_URL = ("state", "url")


@dataclass(frozen=True)
class OfferedVersion:
    """A version of Kubernetes on which the cloud makes new clusters."""

    name: str
    is_standard: bool = True  # If not, it is in extended support, which costs more.


def newest_version(offered: Iterable[OfferedVersion], last: str = NEWEST_KUBERNETES) -> str | None:
    """Return the newest version up to the minor `last`, preferring those in standard support."""
    suitable = [it for it in offered if version_numbers(it.name)[:2] <= version_numbers(last)]
    best = max(suitable, key=lambda it: (it.is_standard, version_numbers(it.name)), default=None)
    return best.name if best else None


def next_version(running: str, offered: Iterable[str]) -> str | None:
    """Return the newest patch of the nearest later minor version that repot knows."""
    now = version_numbers(running)[:2]
    later = [it for it in offered if version_numbers(it)[:2] > now and not is_too_new(it)]
    nearest_minor = min((version_numbers(it)[:2] for it in later), default=None)
    patches = (it for it in later if version_numbers(it)[:2] == nearest_minor)
    return max(patches, key=version_numbers, default=None)


class Preflight:
    """The checks that all clouds share. A cloud's subclass answers the questions that they ask.

    An answer may raise `RepotError`, as when the caller lacks a right. That gives a warning.
    """

    def __init__(self, config: Config) -> None:
        self.config, self.block = config, PROVIDER_BLOCKS[config.provider]
        settings = getattr(config, self.block)
        self.groups: Mapping[str, NodeGroup] = getattr(settings, "node_groups", {})
        self.version: str | None = getattr(settings, "kubernetes_version", None)
        self.machines: dict[str, Machine] = {}  # Those that the checks have found so far.

    def offered_versions(self) -> list[OfferedVersion] | None:
        """Return the versions for a new cluster, or None if the cloud does not list them."""
        return None

    def offered_machines(self) -> Mapping[str, Machine] | None:
        """Return the region's machine types, or None if the cloud does not list them."""
        return None

    def group_problems(self, name: str, instance: str) -> Iterator[str]:
        """Yield why a group cannot have a type that the region offers, such as for its zones."""
        yield from ()

    def node_demand(self, name: str, machine: Machine) -> Mapping[str, float]:
        """Return how much of each quota a group takes for each node that its bounds count."""
        return {}

    def free_quota(self, quota: str) -> float | None:
        """Return how much of a quota is unused, or None if the cloud has no such quota."""
        return None

    def name_findings(self) -> Iterator[Finding]:
        """Yield each name that must be unique beyond this deployment, and is taken."""
        yield from ()

    def store_findings(self, url: str) -> Iterator[Finding]:
        """Yield why the caller could not make or write the state store, if it is this cloud's."""
        yield from ()

    def setting_findings(self) -> Iterator[Finding]:
        """Yield whatever else would stop a new cluster."""
        yield from ()

    def default_version(self, last: str = NEWEST_KUBERNETES) -> str:
        """Return the version for a new cluster whose config names none."""
        try:
            offered = self.offered_versions() or []
        except RepotError:
            return last  # The plan asks again, and warns that it could not.
        if (found := newest_version(offered, last)) is None:
            raise RepotError(
                f"Software release {self.config.release} runs on Kubernetes up to {last}, which "
                "this cloud no longer offers. Choose a later `nebari_version`, or upgrade repot."
            )
        return found

    def of_new_cluster(self) -> list[Finding]:
        """Return all that stands in the way of making the cluster."""
        return [
            *self.of_version(None),
            *self.of_machines(self.groups),
            *_asked((self.block, "node_groups"), "the quotas", self._quota_findings),
            *_asked((self.block,), "its settings", self.setting_findings),
        ]

    def of_new_deployment(self, state_url: str) -> list[Finding]:
        """Return what stands in the way of a deployment that has no state yet."""
        return [
            *_asked(("project_name",), "whether its names are free", self.name_findings),
            *_asked(STATE_URL, "the right to write state", partial(self.store_findings, state_url)),
        ]

    def of_version(self, running: str | None) -> list[Finding]:
        """Return why the cluster cannot be made on its version, or be moved there."""
        wanted, path = self.version, (self.block, "kubernetes_version")
        if wanted is None or (running and version_numbers(wanted) <= version_numbers(running)):
            return []
        if is_too_new(wanted) and not (running and is_within(wanted, minor_version(running))):
            return [Finding(path, f"must be {NEWEST_KUBERNETES} or lower for this repot")]
        if running and version_numbers(wanted)[:2] > version_numbers(minor_version(running, 1)):
            message = (
                f"is more than one minor version past {running}, which the cluster runs; put it "
                "back, and run `repot upgrade kubernetes`"
            )
            return [Finding(path, message)]
        return _asked(path, "whether it is offered", partial(self._version_findings, path, wanted))

    def of_machines(self, groups: Collection[str]) -> list[Finding]:
        """Return why these groups cannot have their machine types, and note the types' sizes."""
        findings = partial(self._machine_findings, groups)
        return _asked((self.block, "node_groups"), "the machine types", findings) if groups else []

    def _version_findings(self, path: KeyPath, wanted: str) -> Iterator[Finding]:
        if (offered := self.offered_versions()) is None:
            return
        matching = [it for it in offered if is_within(it.name, wanted)]
        usable = [it.name for it in offered if it.is_standard and not is_too_new(it.name)]
        # Some clouds take only a whole version.
        spelled = map(minor_version, usable) if wanted == minor_version(wanted) else usable
        choices = ", ".join(sorted(set(spelled), key=version_numbers)[-6:])
        if not matching:
            yield Finding(path, f"is not offered here; remove it, or choose one of: {choices}")
        elif not any(it.is_standard for it in matching):
            message = f"is {wanted}, whose extended support costs extra; these do not: {choices}"
            yield Finding(path, message, warning=True)

    @cached_property
    def _offered(self) -> dict[str, Machine] | None:
        if (offered := self.offered_machines()) is None:
            return None
        return {name.lower(): machine for name, machine in offered.items()}

    def _machine_findings(self, groups: Collection[str]) -> Iterator[Finding]:
        if self._offered is None:
            return
        for name in groups:
            path = (self.block, "node_groups", name, "instance")
            for instance in self.groups[name].instance_types:
                if machine := self._offered.get(instance.lower()):
                    self.machines[instance] = machine
                    yield from (Finding(path, each) for each in self.group_problems(name, instance))
                else:
                    meant = nearest(instance, self._offered)
                    advice = f"did you mean {meant}?" if meant else "choose another"
                    yield Finding(
                        path, f"has {instance}, which this region does not offer; {advice}"
                    )

    def _quota_findings(self) -> Iterator[Finding]:
        """Yield the quotas that are too small.

        The smallest cluster must fit, and so must one node of any group that starts empty.
        """
        demands = {
            name: self.node_demand(name, self.machines[group.instance_types[0]])
            for name, group in self.groups.items()
            if group.instance_types[0] in self.machines
        }
        least, most = Counter[str](), Counter[str]()
        for name, demand in demands.items():
            least.update({key: it * self.groups[name].min_nodes for key, it in demand.items()})
            most.update({key: it * self.groups[name].max_nodes for key, it in demand.items()})
        for quota in most:
            if (free := self.free_quota(quota)) is None:
                continue
            has = f"of the quota {quota}, which has {free:g} free"
            users = {name: demand[quota] for name, demand in demands.items() if quota in demand}
            needed = {
                name: least[quota] + (0 if self.groups[name].min_nodes else amount)
                for name, amount in users.items()
            }
            for name in (name for name in users if needed[name] > free):
                message = (
                    f"cannot start: with the other groups' minimums, it needs {needed[name]:g} "
                    f"{has}; ask the cloud for more, or choose smaller machines"
                )
                yield Finding((self.block, "node_groups", name), message)
            if max(needed.values()) <= free < most[quota]:
                message = f"cannot all reach `max_nodes`, which would take {most[quota]:g} {has}"
                yield Finding((self.block, "node_groups"), message, warning=True)


def _asked(path: KeyPath, subject: str, findings: Callable[[], Iterable[Finding]]) -> list[Finding]:
    found: list[Finding] = []
    try:
        for finding in findings():
            found.append(finding)
    except RepotError as error:
        found.append(Finding(path, f"repot could not check {subject}. {error}", warning=True))
    return found
