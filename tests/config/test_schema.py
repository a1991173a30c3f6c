"""The schema agrees with `validate` on what people type."""

import pytest
from jsonschema import Draft202012Validator
from ruamel.yaml import YAML

import repot
from tests.support import EXAMPLES

GROUP = "amazon_web_services.node_groups"
GROUPS = {role: {"instance": "m5.large"} for role in ("general", "user", "worker")}


@pytest.fixture(scope="module")
def fits():
    Draft202012Validator.check_schema(schema := repot.schema())
    return lambda path: Draft202012Validator(schema).is_valid(YAML(typ="safe").load(path))


@pytest.mark.parametrize("example", sorted(EXAMPLES.glob("*.yaml")), ids=lambda path: path.stem)
def test_examples_fit(fits, example):
    assert fits(example)


@pytest.mark.parametrize(
    ("changes", "is_valid"),
    [
        ({"amazon_web_services.kubernetes_version": 1.32, "theme": None, "namespace": None}, True),
        ({f"{GROUP}.user.instance": ["m5.large", "m6i.large"]}, True),
        ({f"{GROUP}.user.taints": ["a=b:NoSchedule", {"key": "a", "effect": "NoExecute"}]}, True),
        ({"mlflow": {"enabled": True}, "unmanaged_plugins": ["mlflow"]}, True),
        ({"environments": {"a.yaml": {"name": "a", "dependencies": ["b", {"pip": ["c"]}]}}}, True),
        ({"namespce": "dev"}, False),
        ({"certificate.type": "letsencrypt"}, False),
        ({f"{GROUP}.user.max_nodes": "many"}, False),
        ({"conda_store.extra-settings": {}}, False),
    ],
)
def test_schema_and_validate_agree(fits, write_config, changes, is_valid):
    path = write_config("aws", {GROUP: GROUPS} | changes)

    assert (fits(path), not repot.validate(path, quick=True).errors) == (is_valid, is_valid)
