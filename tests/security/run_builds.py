"""Builds an environment in each of two namespaces. conda-store's own Python runs this, as root."""

import json
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import builds
from conda_store_server import api
from conda_store_server._internal import dbutil, schema
from conda_store_server._internal.worker import build as steps
from conda_store_server.conda_store import CondaStore
from conda_store_server.conda_store_config import CondaStore as Settings
from traitlets.config import Config

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    platform = {
        "store_directory": str(folder / "store"),
        "database_url": f"sqlite:///{folder}/database.sqlite",
        "conda_command": "conda",
        "default_uid": 1000,
        "default_gid": 100,
        "default_permissions": "555",
    }
    files = {"storage_path": str(folder / "files")}
    store = CondaStore(Settings(config=Config(CondaStore=platform, LocalStorage=files)))
    dbutil.upgrade(platform["database_url"])
    channel = ThreadingHTTPServer(
        ("127.0.0.1", 8000), partial(SimpleHTTPRequestHandler, directory=folder)
    )
    threading.Thread(target=channel.serve_forever, daemon=True).start()
    builds.confine()
    report = {}
    with store.session_factory() as db:
        for name in ("ada", "bob"):
            wanted = {
                "name": "env",
                "channels": ["http://127.0.0.1:8000/channel"],
                "dependencies": ["nosy"],
            }
            specification = api.ensure_specification(db, schema.CondaSpecification(**wanted))
            namespace = api.ensure_namespace(db, name)
            environment = api.ensure_environment(db, "env", namespace.id)
            build = api.create_build(db, environment.id, specification.id)
            db.commit()
            try:
                steps.build_conda_environment(db, store, build)
                steps.build_conda_env_export(db, store, build)
                steps.build_conda_pack(db, store, build)
            finally:
                print(store.storage.get(build.log_key).decode(), file=sys.stderr)
            report[name] = {
                "prefix": str(build.build_path(store)),
                "packages": [each.package.name for each in build.package_builds],
                "export": store.storage.get(build.conda_env_export_key).decode(),
                "archive": len(store.storage.get(build.conda_pack_key)),
            }
    (folder / "report.json").write_text(json.dumps(report))
