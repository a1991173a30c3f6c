"""A recording as an operator's folder, which a test can edit and import offline."""

import json
from contextlib import contextmanager, nullcontext
from unittest.mock import Mock

from ruamel.yaml import YAML

import repot
from repot.engine.fork_server import replay
from tests import recorded
from tests.support import edited

EXISTING, AWS = "existing-2025.10.1-defaults", "aws-2025.10.1-whole"


def replay_in_forks(patch):
    """Spares each import the start of a process that loads the SDKs."""
    patch.setattr("repot.engine.fork_client._server", Mock())
    patch.setattr("repot.engine.replay.forked", lambda request, *_: nullcontext(replay(request)))


class Project:
    def __init__(self, folder, name=EXISTING, stages=None):
        """`stages` are the numbers of the states to keep, since each costs a replay."""
        self.folder, self.config = folder, recorded.unpack(name, folder)
        for path in folder.glob("*.tfstate") if stages else ():
            if int(path.name[:2]) not in stages:
                path.unlink()

    def edit(self, changes):
        yaml = YAML()
        yaml.width = 2**30
        yaml.dump(edited(YAML(typ="safe").load(self.config), changes), self.config)

    @contextmanager
    def state(self, number):
        (path,) = self.folder.glob(f"{number:02}-*.tfstate")
        document = json.loads(path.read_bytes())
        yield document
        path.write_text(json.dumps(document))

    @contextmanager
    def attributes(self, number, type_, name):
        with self.state(number) as document:
            (block,) = blocks(document, type_, name)
            yield block["instances"][0]["attributes"]

    def run(self, **options):
        return repot.import_deployment(self.config, source=self.folder, offline=True, **options)

    def blocked(self, **options):
        try:
            self.run(**options)
        except repot.ImportBlockedError as error:
            return error
        raise AssertionError("The import was not blocked.")


def blocks(document, type_, name=None):
    return [
        each
        for each in document["resources"]
        if each["mode"] == "managed" and each["type"] == type_ and name in (None, each["name"])
    ]


def block(type_, name, **attributes):
    instance = {"schema_version": 0, "attributes": {"id": name, **attributes}}
    provider = 'provider["example.org/hashicorp/example"]'
    return {
        "mode": "managed",
        "type": type_,
        "name": name,
        "provider": provider,
        "instances": [instance],
    }
