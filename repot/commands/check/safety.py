"""The checks that data is retained, backed up, and out of users' reach."""

from datetime import UTC, datetime
from typing import Any

from croniter import CroniterBadDateError, croniter

from repot.clients.kubernetes.claims import Claims
from repot.commands.check.cluster import failing
from repot.commands.check.failures import CheckFailedError, Doubt
from repot.deployment.data_jobs import general_nodes, jobs_of
from repot.deployment.deployment import Deployment
from repot.deployment.volumes import claim_owners
from repot.model.firewall import NFS_PORT_NUMBERS, firewall_container
from repot.model.images import mirrored
from repot.model.jobs.backup import PART_LABEL
from repot.model.jobs.pods import Manifest
from repot.model.properties import some_of
from repot.model.snapshots import CRON_JOB

_USERS_PODS = {"component": "singleuser-server"}
_REACHED = "reached"
_PROBE = f"""\
command -v nc >/dev/null || exit
for server; do
  if nc -w 3 "$server" {NFS_PORT_NUMBERS[0]} </dev/null; then echo {_REACHED} "$server"; fi
done
"""


def volumes_are_retained(deployment: Deployment) -> None:
    """Fail if deleting one of the platform's claims would delete its disk."""
    with failing():
        claims = Claims(deployment.cluster(), deployment.config.namespace)
        ours = claim_owners(deployment, claims)
        exposed = [
            it.claim for it in claims.volumes() if it.claim in ours and it.policy == "Delete"
        ]
    if exposed:
        raise CheckFailedError(
            f"Deleting the claim {some_of(sorted(exposed))} would delete its disk. `repot deploy` "
            "sets the volumes to Retain, if it may patch PersistentVolumes."
        )


def backups_are_on_time(deployment: Deployment) -> None:
    """Fail if a schedule of backups or snapshots is suspended or overdue."""
    namespace = deployment.config.namespace
    with failing():
        cluster = deployment.cluster()
        schedules = cluster.listed(cluster.batch.list_namespaced_cron_job, namespace)
    late = [
        each.metadata.name
        for each in schedules
        if each.metadata.name == CRON_JOB or PART_LABEL in (each.metadata.labels or {})
        if each.spec.suspend or is_overdue(each, datetime.now(UTC))
    ]
    if late:
        raise CheckFailedError(
            f"The CronJob {', '.join(late)} is suspended or overdue, so recent data has no backup. "
            f"See `kubectl -n {namespace} get jobs`."
        )


def is_overdue(cron_job: Any, now: datetime) -> bool:
    """Return whether a run has not succeeded by the time that the one after it is due."""
    since = cron_job.status.last_successful_time or cron_job.metadata.creation_timestamp
    runs = croniter(cron_job.spec.schedule, since)
    try:
        runs.get_next(datetime)
        return bool(runs.get_next(datetime) < now)
    except CroniterBadDateError:  # A date such as 30 February never comes, and nor does a backup.
        return True


def storage_is_out_of_reach(deployment: Deployment) -> None:
    """Fail if a pod like a user's can connect to the platform's own NFS servers."""
    if not deployment.lock.is_hardened:
        raise Doubt("Users' pods can reach every home directory until `repot upgrade harden`.")
    with failing():
        cluster, namespace = deployment.cluster(), deployment.config.namespace
        claims = Claims(cluster, namespace)
        ours = claim_owners(deployment, claims)
        servers = sorted(
            {it.nfs_server for it in claims.volumes() if it.claim in ours and it.nfs_server}
        )
        job = probe_job(deployment, servers)
        printed = jobs_of(deployment).run("repot-check-isolation", job) if servers else ""
        pods = cluster.listed(
            cluster.core.list_namespaced_pod,
            namespace,
            label_selector="component=singleuser-server",
        )
    if reached := [line.split()[1] for line in printed.splitlines() if line.startswith(_REACHED)]:
        raise CheckFailedError(
            f"A pod like a user's reached NFS at {', '.join(reached)}, so any user can read every "
            "home directory. Look for a service mesh or sandbox that bypasses the pod's iptables."
        )
    if older := [it.metadata.name for it in pods if not _has_firewall(it)]:
        raise Doubt(
            f"The server {some_of(older)} started without the firewall. Stop it in the hub's "
            "admin page, and it has the firewall from its next start."
        )


def probe_job(deployment: Deployment, servers: list[str]) -> Manifest:
    """Return a Job whose pod has a notebook's label and firewall, and prints what it reaches."""
    config = deployment.config
    images = deployment.software.images
    probe = {
        "name": "probe",
        "image": mirrored(images["busybox"], config.registry_mirror),
        "command": ["sh", "-c", _PROBE, "sh", *servers],
        "securityContext": {"runAsUser": 1000, "allowPrivilegeEscalation": False},
    }
    pod = {
        "restartPolicy": "Never",
        "automountServiceAccountToken": False,
        "nodeSelector": general_nodes(deployment),
        "initContainers": [
            firewall_container(mirrored(images["firewall"], config.registry_mirror))
        ],
        "containers": [probe],
    }
    return {"backoffLimit": 0, "template": {"metadata": {"labels": _USERS_PODS}, "spec": pod}}


def _has_firewall(pod: Any) -> bool:
    return any(each.name == "firewall" for each in pod.spec.init_containers or ())
