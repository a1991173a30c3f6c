"""Finds, before anything is made, all that would stop a deploy or a user's server."""

import os
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any

from repot.clouds.preflight import STATE_URL, Preflight
from repot.config import Config, ConfigError
from repot.config.extensions import clashes
from repot.config.findings import Finding
from repot.config.keys import KeyPath, children
from repot.config.loader import locate
from repot.config.profile_checks import profile_findings
from repot.config.release import NEWEST_VERSIONS
from repot.config.risks import risks
from repot.deployment.deployment import Deployment
from repot.guard.last_applied import config_copy
from repot.model.properties import Properties, leaves, reveal
from repot.model.releases import RELEASES
from repot.state.store import folder_of

# A finding is about the setting that its first keys name, such as one whole profile.
_SETTING_DEPTH = 3


def require_deployable(
    deployment: Deployment, stages: Collection[str], running: str | None
) -> None:
    """Warn of what is doubtful, and raise one error that lists all that is wrong.

    `running` is the cluster's Kubernetes version. Only what these stages would add is checked.
    """
    found = preflight_findings(deployment, stages, running)
    if not found:
        return
    for problem in locate(deployment.path, (each for each in found if each.warning)):
        deployment.say("warning", None, f"{deployment.path.name}: {problem}")
    if errors := [each for each in found if not each.warning]:
        raise ConfigError(deployment.path, locate(deployment.path, errors))


def preflight_findings(
    deployment: Deployment, stages: Collection[str], running: str | None
) -> list[Finding]:
    """Return the errors, and the warnings that reading the config has not given already."""
    states, config = deployment.backend.states, deployment.resolved
    stages = [stage for stage in stages if states[stage].status != "held"]
    cloud, found = deployment.cloud.preflight(config), []
    if not deployment.is_deployed:
        found += [replace(each, warning=False) for each in risks(config)]
        found += [*_old_software(config), *_folder_findings(deployment.backend.url)]
        found += cloud.of_new_deployment(deployment.backend.url)
    if "cluster" in stages and not (running or states["cluster"].data):
        found += cloud.of_new_cluster()
    elif "cluster" in stages:
        stored = [reveal(each.get("inputs")) for each in states["cluster"].managed.values()]
        known = {str(leaf).lower() for leaf in leaves(stored)}
        changed = [
            name
            for name, group in cloud.groups.items()
            if not known.issuperset(map(str.lower, group.instance_types))
        ]
        found += [*(cloud.of_version(running) if running else ()), *cloud.of_machines(changed)]
    if "services" in stages:
        found += _service_findings(deployment, cloud)
    return found


def _old_software(config: Config) -> Iterator[Finding]:
    if RELEASES[config.release].supported_until is None:
        message = (
            f"picks release {config.release}, whose software has known vulnerabilities and gets no "
            f"fixes; a new deployment should have {NEWEST_VERSIONS[0]}"
        )
        yield Finding(("nebari_version",), message, warning=True)


def _folder_findings(url: str) -> Iterator[Finding]:
    if url.startswith("file://"):
        folder = folder_of(url)
        nearest = next(each for each in (folder, *folder.parents) if os.path.lexists(each))
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            yield Finding(STATE_URL, f"is {url}, but {nearest} is no folder that you can write")


def _service_findings(deployment: Deployment, cloud: Preflight) -> Iterator[Finding]:
    """Yield an error for each hopeless profile or path that the deployment does not have yet."""
    config, services = cloud.config, deployment.backend.states["services"]
    now, deployed = config.revealed(), config_copy(services)
    if deployed and deployed.get("profiles") != now["profiles"]:
        cloud.of_machines(cloud.groups)  # Only for their sizes.
    said = [*profile_findings(deployment.config), *clashes(config)]
    judged = profile_findings(config, cloud.machines, deployment.lock.has_own_code)
    for finding in (*judged, *clashes(config)):
        is_new = _is_new(finding.path, now, deployed) if deployed else not services.managed
        if finding.is_error_if_new and is_new:
            yield replace(finding, warning=False)
        elif finding not in said:
            yield finding


def _is_new(path: KeyPath, now: Properties, deployed: Properties) -> bool:
    """Return whether a setting is new or edited. Its position in a list makes no difference."""
    value: Any = now
    earlier: list[Any] = [deployed]
    for key in path[:_SETTING_DEPTH]:
        value = value[key]
        found = [pair for block in earlier for pair in children(block)]
        earlier = [child for name, child in found if name == key or isinstance(key, int)]
    return value not in earlier
