"""A PostgreSQL server with one database, on PostgreSQL's own image."""

from dataclasses import dataclass

import pulumi

from repot.components.kit.component import Component
from repot.components.kit.files import secret
from repot.components.kit.site import Site
from repot.components.kit.volume import DataVolume, DataVolumeArgs
from repot.components.kit.workload import (
    Container,
    Mount,
    Port,
    StatefulWorkload,
    claim_volume,
    secret_key,
    simple_workload,
)

PORT = 5432
_USER_ID = 999  # The image's user `postgres`.
# The image keeps each major version's files in a folder of its own below this one.
_DATA = Mount("data", "/var/lib/postgresql")
_SCRATCH = (Mount("sockets", "/var/run/postgresql"), Mount("tmp", "/tmp"))


@dataclass(frozen=True, kw_only=True)
class PostgresArgs:
    """The arguments of `Postgres`."""

    site: Site
    database: str  # Also the name of the account that owns it.
    password: pulumi.Input[str]  # The server takes it only at its first start.
    holds: str  # What a refusal calls the data.
    size: pulumi.Input[str] = "8Gi"


class Postgres(Component):
    """One server on a protected disk. Its Service, Secret and claim are `<database>-database`."""

    def __init__(
        self, name: str, args: PostgresArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("repot:kit:Postgres", name, opts)
        site, physical = args.site, f"{args.database}-database"
        disk = DataVolumeArgs(site=site, claim_name=physical, size=args.size, holds=args.holds)
        claim = DataVolume(name, disk, self.child()).claim_name
        stored = secret(self, "password", site, physical, {"password": args.password})
        self.password_source = secret_key(stored.name, "password")
        container = Container(
            name="postgres",
            image=site.images["database"],
            env={
                "POSTGRES_DB": args.database,
                "POSTGRES_USER": args.database,
                "POSTGRES_PASSWORD": self.password_source,
            },
            ports=[Port("postgres", PORT)],
            mounts=[_DATA, *_SCRATCH],
            requests={"cpu": "100m", "memory": "256Mi"},
            # By TCP, since the image first starts the server on its socket alone, to set it up.
            probe={"exec": {"command": ["pg_isready", "-h", "127.0.0.1", "-U", args.database]}},
            user=_USER_ID,
            capabilities=(),
            read_only=True,
        )
        scratch = [{"name": each.volume, "emptyDir": {}} for each in _SCRATCH]
        owned = {"fsGroup": _USER_ID, "fsGroupChangePolicy": "OnRootMismatch"}
        pods = simple_workload(
            site,
            physical,
            container,
            [Port("postgres", PORT)],
            volumes=[claim_volume(_DATA.volume, claim), *scratch],
            pod={"securityContext": owned, "terminationGracePeriodSeconds": 120},
        )
        server = StatefulWorkload(name, pods, self.child())
        self.host: pulumi.Output[str] = server.services["service"].metadata.name
        self.register_outputs({})
