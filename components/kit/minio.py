"""An S3-compatible object store inside the cluster."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import pulumi

from repot.components.kit.chart import Chart, ChartArgs, ChartClaims
from repot.components.kit.component import Component
from repot.components.kit.secrets import generate
from repot.components.kit.site import Site
from repot.components.kit.workload import requests
from repot.model.values import Values

MINIO_PORT = 9000

_USER = "admin"
_CLAIM_VALUES = (
    "persistence.enabled",
    "persistence.existingClaim",
    "mode",
    "gateway.enabled",
    "nameOverride",
    "fullnameOverride",
)


@dataclass(frozen=True, kw_only=True)
class MinioArgs:
    """The arguments of `Minio`."""

    site: Site
    release_name: str  # Also of its Service, provided that it has "minio" in it.
    buckets: Sequence[str]
    size: pulumi.Input[str]
    holds: str  # What a refusal calls it.
    overrides: Values = field(default_factory=dict)


class Minio(Component):
    """One MinIO server on a disk of its own, which goes when the release does."""

    def __init__(
        self, name: str, args: MinioArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("repot:kit:Minio", name, opts)
        self.user = _USER
        self.password = generate(self, "password", f"the password to {args.holds}")
        chart = ChartArgs(
            site=args.site,
            chart="minio",
            release_name=args.release_name,
            values={
                "image": args.site.images["minio"].bitnami_values(),
                "nodeSelector": args.site.general.node_selector,
                **(requests("20m", "256Mi") if args.site.hardened else {}),
            },
            overrides=args.overrides,
            # Nebari ignored overrides of these, so obeying one could resize an adopted disk.
            enforced={
                "accessKey": {"password": self.user},
                "secretKey": {"password": self.password},
                "defaultBuckets": " ".join(args.buckets),
                "persistence": {"size": args.size},
            },
            claims=ChartClaims(holds=args.holds, shaped_by=_CLAIM_VALUES),
        )
        self.release_name = Chart(name, chart, self.child()).release_name
        self.register_outputs({})
