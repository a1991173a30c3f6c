"""Where conda-store keeps its records, its queue of builds, and what they produce."""

from dataclasses import dataclass

import pulumi

from repot.components.kit import (
    Component,
    Container,
    Mount,
    OutsideBucket,
    Port,
    Site,
    Texts,
    Values,
    Workload,
    generate,
    secret,
)
from repot.components.kit.postgres import Postgres, PostgresArgs
from repot.components.kit.workload import simple_workload
from repot.components.services.conda_store import older_stores
from repot.components.services.conda_store.program import FILES_PATH
from repot.model.upgrades import CONDA_STORE

_DATABASE = "conda-store"
_QUEUE = "conda-store-queue"
_QUEUE_PORT = Port("valkey", 6379)
_QUEUE_SETTINGS = Mount("settings", "/etc/valkey", read_only=True)
_VALKEY_USER_ID = 999  # The image's user `valkey`.
# The pods' code reads these even where it has no use for them.
_WITHOUT_MINIO = dict.fromkeys(("minio-service", "minio-username", "minio-password"), "")


@dataclass(frozen=True, kw_only=True)
class StoresArgs:
    """The arguments of `Stores`."""

    site: Site
    host: pulumi.Input[str]
    minio_size: pulumi.Input[str]
    bucket: OutsideBucket | None = None  # In place of the folder, or of MinIO.


class Stores(Component):
    """The database and the queue of conda-store, and the place for its builds' files.

    An upgrade has both the old and the new ones. Whatever uses `settings` is deployed after those
    that are in use.
    """

    def __init__(
        self, name: str, args: StoresArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("repot:conda-store:Stores", name, opts)
        site, release = args.site, args.site.release
        queue_password = generate(self, "redis-password", "the password to conda-store's queue")
        old: dict[str, pulumi.Input[str]] = {}
        new: dict[str, pulumi.Input[str]] = {}
        if release.has_old_stores(CONDA_STORE):
            old |= older_stores.declare_database(self, site)
            old |= older_stores.declare_queue(self, site, queue_password)
            if not args.bucket:
                old |= older_stores.declare_minio(self, site, args.host, args.minio_size)
        if release.has_new_stores(CONDA_STORE):
            new |= self._database(site)
            new |= self._queue(site, queue_password)
            if not args.bucket:
                new["files-folder"] = FILES_PATH
        self.settings = {**_WITHOUT_MINIO, **(new if release.is_current(CONDA_STORE) else old)}
        # As extra settings, which Nebari's code obeys too where an import has kept that.
        self.traits: Values = {"S3Storage": _s3_traits(args.bucket)} if args.bucket else {}
        self.register_outputs({})

    def _database(self, site: Site) -> Texts:
        password = generate(self, "database-password", "the password to conda-store's database")
        wanted = PostgresArgs(
            site=site,
            database=_DATABASE,
            password=password,
            holds="conda-store's record of every environment",
            size="20Gi",  # Most of it is the index of the channels' packages.
        )
        return {
            "postgres-service": Postgres(self.part("postgres"), wanted, self.child()).host,
            "postgres-username": _DATABASE,
            "postgres-password": password,
        }

    def _queue(self, site: Site, password: pulumi.Output[str]) -> Texts:
        """Declare Valkey. It has no disk, since it holds only the tasks that wait for a worker."""
        # In a file, since any process on the node can read a command line.
        text = pulumi.Output.concat('save ""\nappendonly no\nrequirepass "', password, '"\n')
        settings = secret(self, "queue", site, _QUEUE, {"valkey.conf": text})
        container = Container(
            name="valkey",
            image=site.images["valkey"],
            args=["valkey-server", f"{_QUEUE_SETTINGS.path}/valkey.conf"],
            ports=[_QUEUE_PORT],
            mounts=[_QUEUE_SETTINGS],
            requests={"cpu": "20m", "memory": "64Mi"},
            probe={"tcpSocket": {"port": _QUEUE_PORT.number}},
            user=_VALKEY_USER_ID,
            capabilities=(),
            read_only=True,
        )
        pods = simple_workload(
            site,
            _QUEUE,
            container,
            [_QUEUE_PORT],
            volumes=[settings.volume(_QUEUE_SETTINGS.volume)],
            checksums={"settings": settings.checksum},
            strategy="Recreate",  # The server and the worker must never reach different queues.
        )
        queue = Workload(self.part("queue"), pods, self.child())
        return {"redis-service": queue.service_name("service"), "redis-password": password}


def _s3_traits(bucket: OutsideBucket) -> Values:
    service = bucket.service
    endpoint = pulumi.Output.from_input(service.endpoint)
    host = endpoint.apply(lambda url: url.partition("://")[2])
    is_secure = endpoint.apply(lambda url: url.startswith("https:"))
    return {
        "bucket_name": bucket.name,
        "region": service.region,
        "access_key": service.access_key_id,
        "secret_key": service.secret_access_key,
        "internal_endpoint": host,
        "internal_secure": is_secure,
        # Browsers are sent here, with a link that is signed for this host.
        "external_endpoint": host,
        "external_secure": is_secure,
    }
