"""conda-store, which builds environments and shares them with users' pods."""

from repot.components.services.conda_store.conda_store import CondaStore, CondaStoreArgs
from repot.components.services.conda_store.worker import WorkerSize

__all__ = ["CondaStore", "CondaStoreArgs", "WorkerSize"]
