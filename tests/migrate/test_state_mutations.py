"""Whatever has happened to a state, reading it gives a result or a RepotError."""

import copy
import json
from contextlib import suppress

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from repot.clients.kubernetes.state_secrets import read_secrets
from repot.errors import RepotError
from repot.migrate.consistency import deployed_settings, require_same
from repot.model import nebari
from repot.tfstate.resources import parse_state
from tests.migrate.states import PASSWORD, block, lease, secrets, state

SETTINGS = {
    "project_name": "demo",
    "namespace": "dev",
    "provider": "aws",
    "nebari_version": "2025.10.1",
    "amazon_web_services": {"region": "us-west-2"},
    "storage": {"type": "efs"},
}
EKS = {"arn": "arn:aws:eks:us-west-2:123456789012:cluster/demo-dev", "endpoint": "https://eks"}


def entry(address, attributes, **fields):
    kind, name = address.split(".")
    return block(name, {"attributes": attributes, "index_key": 0}, type=kind, **fields)


# Between them, these have every attribute that is read.
CLUSTER = entry("aws_eks_cluster.default", EKS, mode="data")
STATES = {
    nebari.STATE_STORE: state(
        entry("terraform_data.nebari_config", {"input": {"value": SETTINGS}})
    ),
    nebari.KEYCLOAK: state(
        CLUSTER,
        entry("keycloak_group.groups", {"id": "7b70"}),
        entry(
            "helm_release.keycloak",
            {"chart": "keycloak", "namespace": "dev", "values": [PASSWORD]},
            module="module.kubernetes-keycloak-helm",
        ),
        outputs={"keycloak_credentials": {"value": {"url": "https://a", "password": PASSWORD}}},
    ),
    nebari.EXTENSIONS: state(
        CLUSTER,
        entry(
            "kubernetes_secret.nebari_yaml_secret",
            {"data": {"nebari-config.yaml": json.dumps(SETTINGS | {"password": PASSWORD})}},
        ),
    ),
}
ODD = [None, True, -1, 1.5, 10**30, "", "\ud800", "a: [", "//[", f"{PASSWORD} !", [], [[]], {}]
SEEDED = settings(
    max_examples=150,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)


def places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


def mutated(data, document):
    document = copy.deepcopy(document)
    for _ in range(data.draw(st.integers(1, 3))):
        every = list(places(document))
        if not every:
            break
        parent, key = every[data.draw(st.integers(0, len(every) - 1))]
        if data.draw(st.integers(0, 4)):
            parent[key] = copy.deepcopy(data.draw(st.sampled_from(ODD)))
        else:
            del parent[key]
    return document


def read(contents):
    states = {stage: parse_state(stage, stage, content) for stage, content in contents.items()}
    deployed_settings(states)
    require_same("config.yaml", SETTINGS, states)


def check(stage, content):
    # Stage 08 would prevail, and leave stage 01 unread.
    others = {nebari.KEYCLOAK: STATES[nebari.KEYCLOAK]}
    try:
        read(others | {stage: content})
    except RepotError as error:
        assert stage in str(error)
        assert PASSWORD.encode() not in str(error).encode()


def test_unchanged_states_are_accepted():
    read(STATES)


@SEEDED
@given(st.sampled_from(sorted(STATES)), st.data())
def test_changed_bytes_give_a_result_or_a_clear_error(stage, data):
    content = STATES[stage]
    start = data.draw(st.integers(0, len(content)))
    end = start + data.draw(st.sampled_from([0, 1, 20, len(content)]))

    check(stage, content[:start] + data.draw(st.binary(max_size=3)) + content[end:])


@SEEDED
@given(st.sampled_from(sorted(STATES)), st.data())
def test_changed_structure_gives_a_result_or_a_clear_error(stage, data):
    check(stage, json.dumps(mutated(data, json.loads(STATES[stage]))).encode())


@SEEDED
@given(st.data())
def test_changed_secrets_give_a_result_or_a_clear_error(data):
    suffix = f"demo-dev-{nebari.KEYCLOAK}"
    items = mutated(data, [*secrets(suffix, state(), parts=2), lease(suffix)])

    with suppress(RepotError):
        store = read_secrets(items, "demo-dev", "default", "secrets.json")
        assert all("is locked by" in each.describe() for each in store.locks)
        read({each.stage: each.content for each in store.states})
