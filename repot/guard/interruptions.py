"""Says whose work a plan's steps interrupt."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from repot.guard.plan import Step
from repot.model.properties import short_type, urn_name

# By a pattern for the logical name of a workload or a Helm release. The first match counts.
_EFFECTS = {
    "traefik": "Every browser, SSH and Dask connection drops while Traefik restarts.",
    "home-server": "Everyone's home directory hangs until its NFS server is back.",
    "ceph*": "Everyone's home directory can hang while Ceph restarts.",
    "keycloak*": "Nobody can sign in while Keycloak or its database restarts.",
    "jupyterhub": (
        "Nobody can sign in or start a server while the hub restarts. Running servers go on."
    ),
    "conda-store-worker": (
        "Environments that are being built are cut off, and kernels can hang until the worker, "
        "which serves their files, is back."
    ),
    "conda-store-*": "Nobody can edit or build an environment while conda-store restarts.",
    "dask-gateway-*": (
        "Nobody can start or scale a Dask cluster while its gateway restarts. Running ones go on."
    ),
    "ssh-*": "SSH sessions end.",
    "forward-auth": "Dask's dashboards and private extensions are out of reach for a moment.",
    "argo*": "Nobody can submit a workflow while Argo restarts. Running ones go on.",
    "monitoring": "Metrics have a gap while Prometheus restarts.",
    "extension-*": "The users of {name} are cut off until it is back.",
    "chart-*": "The users of {name} can be cut off.",
}


def interruptions(steps: Iterable[Step]) -> tuple[str, ...]:
    """Return a sentence for each kind of work that is interrupted, with the gravest first."""
    outages, restarted = [], []
    for step in (each for each in steps if each.op in ("update", "replace", "delete")):
        name, kind = urn_name(step.urn), short_type(step.type)
        if step.outage and kind == "Service":
            outages.append("Nobody can reach the platform until DNS leads to its new address.")
        elif step.outage:
            outages.append(f"Users' servers on {name} are stopped, and unsaved work is lost.")
        elif step.restarts or (kind == "Release" and step.op != "delete"):
            restarted.append(name)
    effects = []
    for pattern, sentence in _EFFECTS.items():
        effects += [sentence.format(name=it) for it in restarted if fnmatchcase(it, pattern)]
        restarted = [it for it in restarted if not fnmatchcase(it, pattern)]
    return tuple(dict.fromkeys([*outages, *effects]))
