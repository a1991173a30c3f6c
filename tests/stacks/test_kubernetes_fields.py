"""The fields of each Kubernetes object that the examples declare are those of the SDK's schema."""

import importlib
import sys
from collections.abc import Mapping, Sequence
from typing import get_args, get_origin

import pytest

from repot.model.properties import UNKNOWN
from repot.model.pulumi_internals import sdk_types
from tests.names.examples import CONFIGS, replayed
from tests.replaying import everything

pytestmark = pytest.mark.slow

# Pulumi carries every number as a float.
SCALARS = {str: (str,), bool: (bool,), int: (int, float), float: (int, float)}


def arguments_of(type_):
    """The SDK's class for a type's arguments. A custom resource has none."""
    _, api, kind = type_.split(":")
    group, version = api.split("/")
    try:
        package = importlib.import_module(f"pulumi_kubernetes.{group.partition('.')[0]}.{version}")
    except ModuleNotFoundError:
        return None
    defined = vars(sys.modules[getattr(package, kind).__module__])
    return defined.get(f"{kind}InitArgs") or defined[f"{kind}Args"]


def misfits(value, shape, path=""):
    """The paths of the fields that are unknown, or of the wrong type."""
    shape = sdk_types.unwrap_type(shape)
    if value in (None, UNKNOWN):
        return
    if sdk_types.is_input_type(shape) and isinstance(value, dict):
        fields = sdk_types.input_type_types(shape)
        for key, item in value.items():
            # The SDK spells a schema's x-kubernetes-* keys with underscores.
            field = fields.get(key.replace("-", "_"))
            yield from misfits(item, field, f"{path}.{key}") if field else [f"{path}.{key}"]
    elif (get_origin(shape), type(value)) in ((Mapping, dict), (Sequence, list)):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from misfits(item, get_args(shape)[-1], f"{path}.{key}")
    elif shape in SCALARS:
        if type(value) not in SCALARS[shape]:
            yield path
    elif sdk_types.is_input_type(shape) or get_origin(shape) in (Mapping, Sequence):
        yield path


@pytest.mark.parametrize("name", CONFIGS)
def test_every_field_is_known_and_has_the_right_type(name):
    objects = [each for each in everything(replayed(name)) if each.type.startswith("kubernetes:")]
    checked = {
        each.urn: list(misfits(each.plain, shape))
        for each in objects
        if (shape := arguments_of(each.type))
    }

    assert checked
    assert {urn: paths for urn, paths in checked.items() if paths} == {}


def test_a_misspelt_field_and_a_wrong_type_are_found_at_any_depth():
    container = {"name": "a", "args": "--help", "securityContext": {"runAsNonroot": True}}
    pod = {"metadata": {"labels": {"tier": 1}}, "spec": {"containers": [container]}}
    deployment = {"spec": {"replicas": "1", "template": pod}}

    assert list(misfits(deployment, arguments_of("kubernetes:apps/v1:Deployment"))) == [
        ".spec.replicas",
        ".spec.template.metadata.labels.tier",
        ".spec.template.spec.containers.0.args",
        ".spec.template.spec.containers.0.securityContext.runAsNonroot",
    ]
