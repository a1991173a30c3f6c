"""Records environments as built, since no channel is in reach. conda-store's own Python runs this.

Usage: add_environments DATABASE_URL PACKAGES_BY_ENVIRONMENT_AS_JSON
"""

import json
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from conda_store_server import api
from conda_store_server._internal import orm


def record(db: Any, environments: Mapping[str, Sequence[str]]) -> None:
    channel = api.ensure_conda_channel(db, "https://example.com/channel")
    blank = {"constrains": [], "depends": [], "md5": "", "size": 0, "subdir": "noarch"}
    packages = {
        name: orm.CondaPackageBuild(
            package=orm.CondaPackage(channel=channel, name=name, version="1"),
            **{"channel": channel, "build": name, "build_number": 0, "sha256": name, **blank},
        )
        for name in set[str]().union(*environments.values())
    }
    for path, held in environments.items():
        namespace, name = path.split("/")
        environment = orm.Environment(namespace=api.ensure_namespace(db, namespace), name=name)
        build = orm.Build(
            specification=orm.Specification({"name": name, "dependencies": list(held)}),
            environment=environment,
            build_key_version=2,
            status="COMPLETED",
            package_builds=[packages[each] for each in held],
        )
        db.add(build)
        db.commit()
        environment.current_build = build
        db.commit()


if __name__ == "__main__":
    with orm.new_session_factory(url=sys.argv[1])() as session:
        record(session, json.loads(sys.argv[2]))
