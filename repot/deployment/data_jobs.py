"""What the operations that run Jobs on a deployment's data share."""

from collections.abc import Iterable, Iterator
from functools import partial

from repot.clients.kubernetes.jobs import Jobs
from repot.clients.kubernetes.pauses import Pauses
from repot.config.backup import Backup
from repot.config.job_site import job_site
from repot.deployment.deployment import Deployment
from repot.model.jobs.pods import JobSite
from repot.model.properties import reveal
from repot.model.repair import Repair
from repot.model.upgrades import DATA_MOVES
from repot.model.values import value_at
from repot.redaction import hide

# A shorter value, such as a region, is in any message.
_SHORTEST_HIDDEN = 6
_DATABASE_SELECTORS = (
    "spec.template.spec.nodeSelector",
    "values.postgresql.primary.nodeSelector",
    "values.primary.nodeSelector",
)


def jobs_of(deployment: Deployment, secrets: Iterable[str] = ()) -> Jobs:
    hidden = {each for each in secrets if len(each) >= _SHORTEST_HIDDEN}
    return Jobs(
        deployment.cluster(),
        deployment.config.namespace,
        partial(deployment.say, "notice", None),
        lambda text: deployment.backend.redact(hide(text, hidden)),
    )


def pauses_of(deployment: Deployment) -> Pauses:
    return Pauses(deployment.cluster(), deployment.config.namespace)


def site_of(deployment: Deployment, settings: Backup | None = None) -> JobSite:
    """Return what a Job on this deployment's data needs to know."""
    nodes, image = general_nodes(deployment), database_image(deployment)
    return job_site(deployment.config, deployment.software, nodes, settings, image)


def database_image(deployment: Deployment) -> str | None:
    """Return the image to which Keycloak 26's database is pinned, if it is."""
    image: str | None = reveal(deployment.backend.states["identity"].outputs.get("database_image"))
    return image


def general_nodes(deployment: Deployment) -> dict[str, str]:
    """Return the selector that Keycloak's database was given."""
    for each in deployment.backend.states["identity"].managed.values():
        for path in _DATABASE_SELECTORS:
            if selector := value_at(reveal(each["inputs"]), path):
                return dict(selector)
    return {}


def paused_workloads(deployment: Deployment) -> Iterator[Repair]:
    pauses, upgrades = pauses_of(deployment), deployment.lock.upgrades
    if upgrades and (step := upgrades.under_way) in DATA_MOVES and step in upgrades.done:
        # The data has been copied, so whatever the old service wrote now would be left behind.
        deployment.say("warning", None, f"Run `repot upgrade {step}` to start what it stopped.")
        return
    for name in pauses.paused():
        jobs_of(deployment).require_none_running("repot-restore")
        yield Repair(
            kind="workload",
            stack=None,
            message=f"A restore or an upgrade was cut short with {name} stopped. It is started.",
            apply=partial(pauses.resume, name),
        )
