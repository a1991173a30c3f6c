"""`repot config`."""

import json

from ruamel.yaml import YAML

from tests.cli.running import MARKERS


def test_config_shows_defaults_and_no_secret(run, write_config):
    write_config(changes=MARKERS)

    as_yaml, as_json = run("config")[1], run("config", "--json")[1]

    assert YAML(typ="safe").load(as_yaml) == json.loads(as_json)
    assert json.loads(as_json)["storage"]["shared_filesystem"] == "200Gi"
    assert "marker" not in as_yaml
