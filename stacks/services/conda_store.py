"""Declares conda-store from the config."""

import pulumi

from repot.components.kit import OutsideBucket, RealmAccess
from repot.components.services.conda_store import CondaStore, CondaStoreArgs, WorkerSize
from repot.components.services.conda_store.program import packaged_code
from repot.config.conda import CondaStoreWorker
from repot.config.quirks import Part, with_text_at
from repot.stacks.context import Context
from repot.stacks.saved import saved_part, volume_size


def declare(
    context: Context,
    opts: pulumi.ResourceOptions,
    access: RealmAccess,
    bucket: OutsideBucket | None = None,
) -> CondaStore:
    config = context.config
    settings = config.conda_store
    extra_settings = settings.model_dump(mode="json")["extra_settings"]
    args = CondaStoreArgs(
        site=context.site,
        realm=access,
        size=config.storage.conda_store,
        disk_size=volume_size(config.storage.conda_store, context.quirks.conda_store_size),
        shared_class=context.storage.shared_storage_class,
        bucket=bucket,
        default_namespace=settings.default_namespace,
        environments={file: each.model_dump() for file, each in config.environments.items()},
        worker=_worker_size(settings.worker or CondaStoreWorker()),
        notebooks_view_all=context.runs_workflow_controller,
        extra_settings=with_text_at(extra_settings, context.quirks.conda_settings_as_text),
        extra_config=settings.extra_config,
        code=saved_part(context, Part.CONDA_STORE, packaged_code()),
    )
    return CondaStore("conda-store", args, opts)


def _worker_size(worker: CondaStoreWorker) -> WorkerSize:
    resources = worker.resources
    return WorkerSize(
        replicas=1 if worker.max_workers is None else worker.max_workers,
        limits={"cpu": resources.cpu_limit, "memory": resources.mem_limit},
        requests={"cpu": resources.cpu_guarantee, "memory": resources.mem_guarantee},
    )
