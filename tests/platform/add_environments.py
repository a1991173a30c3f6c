"""Records environments as built, since no worker runs. conda-store's own Python runs this."""

import sys

from conda_store_server import api
from conda_store_server._internal import orm

DASK = ("dask", "distributed", "dask-gateway")
ENVIRONMENTS = {
    ("nebari-git", "dask"): DASK,
    ("global", "plain"): ("dask",),
    ("ada", "private"): DASK,
    ("science--lab", "team"): DASK,
}

if __name__ == "__main__":
    with orm.new_session_factory(url=f"sqlite:///{sys.argv[1]}")() as db:
        channel = orm.CondaChannel(name="https://example.com/channel")
        blank = {"constrains": [], "depends": [], "md5": "", "size": 0, "subdir": "noarch"}
        packages = {
            name: orm.CondaPackageBuild(
                package=orm.CondaPackage(channel=channel, name=name, version="1"),
                **{"channel": channel, "build": name, "build_number": 0, "sha256": name, **blank},
            )
            for name in DASK
        }
        for (namespace, name), held in ENVIRONMENTS.items():
            environment = orm.Environment(namespace=api.ensure_namespace(db, namespace), name=name)
            build = orm.Build(
                specification=orm.Specification({"name": name, "dependencies": list(held)}),
                environment=environment,
                build_key_version=2,
                package_builds=[packages[each] for each in held],
            )
            db.add(build)
            db.commit()
            environment.current_build = build
            db.commit()
