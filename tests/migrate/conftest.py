import pytest
from ruamel.yaml import YAML

from tests import recorded
from tests.support import edited


@pytest.fixture(scope="module")
def config_of(tmp_path_factory):
    def write(name, changes=None):
        yaml, path = YAML(), tmp_path_factory.mktemp("aws") / "nebari-config.yaml"
        data = YAML(typ="safe").load(recorded.files(name)[path.name])
        yaml.dump(edited(data, changes or {}), path)
        return path

    return write
