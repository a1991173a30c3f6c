"""Gives an empty conda-store a finished and a waiting build. conda-store's own Python runs this.

Its argument is conda-store's settings as JSON.
"""

import json
import sys

from conda_store_server import api
from conda_store_server._internal import dbutil, schema
from conda_store_server.conda_store import CondaStore
from conda_store_server.conda_store_config import CondaStore as Settings
from traitlets.config import Config

if __name__ == "__main__":
    store = CondaStore(Settings(config=Config(json.loads(sys.argv[1]))))
    dbutil.upgrade(store.config.database_url)
    kinds = schema.BuildArtifactType
    with store.session_factory() as db:
        # A name may have characters that mean something in a link.
        wanted = schema.CondaSpecification(name="geo?a&b=c+d", description="Zürich")
        specification = api.ensure_specification(db, wanted)
        environment = api.ensure_environment(db, wanted.name, api.ensure_namespace(db, "ada").id)
        built, _ = (api.create_build(db, environment.id, specification.id) for _ in range(2))
        built.status = schema.BuildStatus.COMPLETED
        db.commit()
        for key, content, kind in (
            (built.log_key, b"<script>built</script>", kinds.LOGS),
            (built.conda_lock_key, b'{"version": 1}', kinds.LOCKFILE),
            (built.conda_pack_key, bytes(range(256)) * 5000, kinds.CONDA_PACK),
        ):
            store.storage.set(db, built.id, key, content, "text/plain", kind)
