"""How the sandbox turns a pod into processes, with no server running."""

import base64
from unittest.mock import Mock

import pytest

from repot.model import older_pins, pins
from tools.sandbox.databases.postgres import major_of
from tools.sandbox.runtime import images
from tools.sandbox.runtime.volumes import Provisions

RUN_AS_SERVERS = (
    *("conda-store", "dask-gateway", "dask-worker", "database", "jupyterhub", "jupyterlab"),
    *("keycloak", "oauth2-proxy", "pangeo", "traefik", "valkey"),
)


def test_each_pinned_image_of_a_server_has_a_program():
    names = {images.name_of(pins.IMAGES[key]) for key in RUN_AS_SERVERS}

    assert names - {*images.SERVERS, *images.DATA_SERVERS} == set()


@pytest.mark.parametrize(
    ("image", "major"),
    [
        (pins.IMAGES["database"], 18),
        (older_pins.IMAGES_2025["postgresql"], 11),
        (older_pins.UNPINNED_DATABASE, 17),
    ],
)
def test_database_runs_the_major_version_of_its_image(image, major):
    assert major_of(image) == major


def test_volumes_hold_the_pods_annotations_and_only_the_chosen_keys_of_a_secret(tmp_path):
    api = Mock()
    api.call.return_value = {"data": dict.fromkeys("ab", base64.b64encode(b"held").decode())}
    field = {"path": "passwd", "fieldRef": {"fieldPath": "metadata.annotations['repot/passwd']"}}
    volumes = [
        {"name": "account", "downwardAPI": {"items": [field]}},
        {"name": "keys", "secret": {"secretName": "s", "items": [{"key": "a", "path": "in/x"}]}},
    ]
    metadata = {"namespace": "dev", "annotations": {"repot/passwd": "ada:x:1000"}}

    Provisions(api, {"metadata": metadata, "spec": {"volumes": volumes}}, "", tmp_path, Mock())

    files = (each for each in tmp_path.rglob("*") if each.is_file())
    assert {str(each.relative_to(tmp_path)): each.read_text() for each in files} == {
        "account/passwd": "ada:x:1000",
        "keys/in/x": "held",
    }
