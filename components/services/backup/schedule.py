"""A CronJob for each part of a backup."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pulumi
import pulumi_kubernetes as k8s

from repot.components.kit import Component, Site, Texts, secret, secret_leaves
from repot.model.jobs.backup import (
    CONDA_STORE,
    PART_LABEL,
    PARTS,
    SECRETS_FILE,
    backup_job,
    origin_of,
)
from repot.model.jobs.databases import conda_store_database, keycloak_database
from repot.model.jobs.pods import JobSite, secret_names

_PREFIX = "repot-scheduled"
# One that hangs would keep every later one from starting. What it has sent is not sent again.
_LONGEST_SECONDS = 47 * 3600
_RETRIES = 2


@dataclass(frozen=True, kw_only=True)
class BackupSettings:
    """The settings of scheduled backups to a restic repository."""

    repository: pulumi.Input[str]
    """The repository, as restic spells it."""

    password: pulumi.Input[str]
    """The repository's password. Keep a copy outside this stack."""

    deployment: str
    """The name by which the repository knows this deployment. `repot restore` looks for
    `<project_name>-<namespace>`."""

    schedule: pulumi.Input[str] = "0 2 * * *"
    """When they are taken, as a cron expression in UTC."""

    retention: str = ""
    """The flags of `restic forget`. With none, nothing is forgotten."""

    environment: Texts = field(default_factory=dict)
    """More variables for restic, such as a bucket's keys. They count as secret."""

    files: Texts = field(default_factory=dict)
    """Files that restic needs, by name. They count as secret."""

    claim: str | None = None
    """The claim that holds the repository, if that is a folder."""

    image: str | None = None
    """An image with restic, in place of the release's."""

    parts: Sequence[str] = PARTS
    """The parts to back up, among keycloak, hub, conda-store and home."""

    keycloak_database_image: str | None = None
    """On release 2026.3, the image of Keycloak's database, if it is not the release's."""

    identity_secrets: Mapping[str, pulumi.Input[str]] = field(default_factory=dict)
    """The passwords of `Identity` to keep with the data, as `keycloak-root-password` and
    `keycloak-bot-password`."""


@dataclass(frozen=True, kw_only=True)
class BackupScheduleArgs(BackupSettings):
    """The arguments of `BackupSchedule`."""

    site: Site
    has_conda_store: bool = True
    has_minio: bool  # Whether conda-store's files are in the cluster, in MinIO or in a folder.
    generated: Mapping[str, pulumi.Input[str]]  # The services' secrets, by name.


class BackupSchedule(Component):
    """The CronJobs that back a platform's data up."""

    def __init__(
        self, name: str, args: BackupScheduleArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("repot:services:BackupSchedule", name, opts)
        together: pulumi.Output[dict[str, str]] = pulumi.Output.all(
            **args.generated, **args.identity_secrets
        )
        generated: pulumi.Output[dict[str, str]] = pulumi.Output.secret(together)
        listed = generated.apply(lambda known: json.dumps(known, sort_keys=True))
        variables = {
            **args.environment,
            "RESTIC_REPOSITORY": args.repository,
            "RESTIC_PASSWORD": args.password,
            "ORIGIN": generated.apply(origin_of),
        }
        texts = {"variables": variables, "files": {**args.files, SECRETS_FILE: listed}}
        for part, physical in zip(texts, secret_names(_PREFIX), strict=True):
            secret(self, part, args.site, physical, secret_leaves(texts[part]))
        jobs = _job_site(args)
        for part in jobs.parts:
            self._declare_part(args, jobs, part)
        self.register_outputs({})

    def _declare_part(self, args: BackupScheduleArgs, jobs: JobSite, part: str) -> None:
        settings = {
            "REASON": "schedule",
            "MAKES_REPOSITORY": "yes" if part == jobs.parts[0] else "no",
            **({"KEEP": args.retention} if args.retention else {}),
        }
        job = backup_job(jobs, part, _PREFIX, settings)
        job |= {"backoffLimit": _RETRIES, "activeDeadlineSeconds": _LONGEST_SECONDS}
        k8s.batch.v1.CronJob(
            self.part(part),
            metadata=args.site.metadata(f"{_PREFIX}-{part}", labels={PART_LABEL: part}),
            spec={
                "schedule": args.schedule,
                "timeZone": "Etc/UTC",
                "concurrencyPolicy": "Forbid",
                "successfulJobsHistoryLimit": 1,
                "jobTemplate": {"spec": job},
            },
            opts=self.child(),
        )


def _job_site(args: BackupScheduleArgs) -> JobSite:
    site, images = args.site, args.site.images
    release = site.release
    database_image = args.keycloak_database_image or images.references.get("keycloak-database")
    folder = None
    if args.claim:
        if not isinstance(args.repository, str):
            raise pulumi.RunError("A backup's `repository` in a `claim` must be a plain path.")
        folder = args.claim, args.repository
    return JobSite(
        deployment=args.deployment,
        namespace=site.namespace,
        release=release,
        node_selector=site.general.node_selector,
        restic_image=str(images.named(args.image) if args.image else images["restic"]),
        python_image=str(images["jupyterhub"]),
        keycloak=keycloak_database(release, images.mirror, database_image),
        conda_store=conda_store_database(release, images.mirror),
        parts=[part for part in args.parts if part != CONDA_STORE or args.has_conda_store],
        has_bucket=not args.has_minio,
        repository_claim=folder,
    )
