"""When the last whole backup was made, as far as can be told without the repository."""

from contextlib import suppress
from datetime import UTC, datetime

from repot.config.backup import left_out
from repot.deployment import generated_secrets
from repot.deployment.deployment import Deployment
from repot.errors import RepotError
from repot.model.jobs.backup import PART_LABEL, origin_of
from repot.model.plurals import counted


def note_backup(deployment: Deployment, origin: str, time: datetime) -> None:
    if deployment.backend.store:
        deployment.backend.store.write(_note(deployment, origin), time.isoformat().encode())


def last_backup(deployment: Deployment) -> datetime | None:
    times = []
    with suppress(KeyError, ValueError):
        store, origin = deployment.backend.store, origin_of(generated_secrets.values(deployment))
        noted = store.read(_note(deployment, origin)) if store else None
        times.append(datetime.fromisoformat((noted or b"").decode()))
    if deployment.config.backup and deployment.backend.states["services"].managed:
        with suppress(RepotError):  # The cluster may be what is missing.
            cluster = deployment.cluster()
            scheduled = cluster.listed(
                cluster.batch.list_namespaced_cron_job,
                deployment.config.namespace,
                label_selector=PART_LABEL,
            )
            ends = [each.status.last_successful_time for each in scheduled]
            times += [min(ends)] if ends and all(ends) else []
    return max(times, default=None)


def describe_last_backup(deployment: Deployment) -> str:
    if (time := last_backup(deployment)) is None:
        return "repot knows of no backup. `repot backup` makes one."
    minutes = max(0, int((datetime.now(UTC) - time).total_seconds() // 60))
    count, unit = next(
        (minutes // size, unit)
        for unit, size in (("day", 1440), ("hour", 60), ("minute", 1))
        if minutes >= 2 * size or size == 1
    )
    lacking = "".join(f" It lacks the part {part}." for part in left_out(deployment.config))
    return f"The last backup is {counted(count, unit)} old.{lacking}"


def _note(deployment: Deployment, origin: str) -> str:
    return f"{deployment.backend.deployment}.{origin}.backed-up"
