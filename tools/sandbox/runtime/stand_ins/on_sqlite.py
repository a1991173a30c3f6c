"""conda-store's deployed config, with SQLite as a stand-in for PostgreSQL and Redis."""
# ruff: noqa: F821

import os

load_subconfig(os.environ["DEPLOYED_CONFIG"])
c.CondaStore.database_url = "sqlite:////data/conda-store.sqlite"
c.CondaStore.redis_url = None
c.CondaStoreServer.address = os.environ["POD_IP"]
