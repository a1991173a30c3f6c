import textwrap

import pytest

from repot.config import load_config, validate_config

# Three lines each, so a test's own text starts on line 4.
HEADS = {
    "existing": "project_name: demo\nnebari_version: 2025.10.1\nprovider: existing\n",
    "aws": "project_name: demo\nnebari_version: 2025.10.1\nprovider: aws\n",
    None: "",
}


@pytest.fixture
def write(tmp_path):
    def write(text="", head="existing"):
        path = tmp_path / "nebari-config.yaml"
        if isinstance(text, str):
            text = (HEADS[head] + textwrap.dedent(text).lstrip("\n")).encode()
        path.write_bytes(text)
        return path

    return write


@pytest.fixture
def load(write):
    def load(text="", head="existing", environ=None, secrets=None):
        return load_config(write(text, head), environ=environ or {}, secrets=secrets)

    return load


@pytest.fixture
def check(write):
    def check(text="", head="existing", environ=None, secrets=None):
        return validate_config(write(text, head), environ=environ or {}, secrets=secrets)

    return check
