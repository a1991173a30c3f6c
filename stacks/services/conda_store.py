"""The config's settings for conda-store."""

from repot.components import CondaStoreSettings, OutsideBucket, WorkerSize
from repot.components.services.conda_store.program import packaged_code
from repot.config.conda import CondaStoreWorker
from repot.config.quirks import Part, with_text_at
from repot.stacks.context import Context
from repot.stacks.saved import saved_part, volume_size


def settings(context: Context, bucket: OutsideBucket | None) -> CondaStoreSettings:
    config = context.config
    block = config.conda_store
    extra_settings = block.model_dump(mode="json")["extra_settings"]
    return CondaStoreSettings(
        size=config.storage.conda_store,
        disk_size=volume_size(config.storage.conda_store, context.quirks.conda_store_size),
        shared_class=context.storage.shared_storage_class,
        bucket=bucket,
        default_namespace=block.default_namespace,
        environments={file: each.model_dump() for file, each in config.environments.items()},
        worker=_worker_size(block.worker or CondaStoreWorker()),
        extra_settings=with_text_at(extra_settings, context.quirks.conda_settings_as_text),
        extra_config=block.extra_config,
        code=saved_part(context, Part.CONDA_STORE, packaged_code(context.site.release)),
    )


def _worker_size(worker: CondaStoreWorker) -> WorkerSize:
    resources = worker.resources
    return WorkerSize(
        replicas=1 if worker.max_workers is None else worker.max_workers,
        limits={"cpu": resources.cpu_limit, "memory": resources.mem_limit},
        requests={"cpu": resources.cpu_guarantee, "memory": resources.mem_guarantee},
    )
