"""A CronJob for each part of a backup."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field

import pulumi
import pulumi_kubernetes as k8s

from repot.components.kit import Component, Site, Texts, secret
from repot.model.jobs.backup import PART_LABEL, SECRETS_FILE, backup_job, origin_of
from repot.model.jobs.pods import JobSite, secret_names

_PREFIX = "repot-scheduled"
# One that hangs would keep every later one from starting. What it has sent is not sent again.
_LONGEST_SECONDS = 47 * 3600
_RETRIES = 2


@dataclass(frozen=True, kw_only=True)
class BackupScheduleArgs:
    """The arguments of `BackupSchedule`."""

    site: Site
    jobs: JobSite
    schedule: str  # In UTC.
    retention: str  # Flags of `restic forget`. With none, nothing is forgotten.
    variables: Texts  # restic's, with the repository and its password.
    files: Texts = field(default_factory=dict)
    generated: Mapping[str, pulumi.Input[str]]  # The deployment's secrets, by name.


class BackupSchedule(Component):
    """The CronJobs that back a platform's data up."""

    def __init__(
        self, name: str, args: BackupScheduleArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("repot:services:BackupSchedule", name, opts)
        together: pulumi.Output[dict[str, str]] = pulumi.Output.all(**args.generated)
        generated: pulumi.Output[dict[str, str]] = pulumi.Output.secret(together)
        listed = generated.apply(lambda known: json.dumps(known, sort_keys=True))
        texts = {
            "variables": {**args.variables, "ORIGIN": generated.apply(origin_of)},
            "files": {**args.files, SECRETS_FILE: listed},
        }
        for part, physical in zip(texts, secret_names(_PREFIX), strict=True):
            secret(self, part, args.site, physical, texts[part])
        for part in args.jobs.parts:
            self._declare_part(args, part)
        self.register_outputs({})

    def _declare_part(self, args: BackupScheduleArgs, part: str) -> None:
        settings = {
            "REASON": "schedule",
            "MAKES_REPOSITORY": "yes" if part == args.jobs.parts[0] else "no",
            **({"KEEP": args.retention} if args.retention else {}),
        }
        job = backup_job(args.jobs, part, _PREFIX, settings)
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
