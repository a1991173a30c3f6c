import base64
import json

import pytest

from repot.guard.destinations import redirections
from repot.guard.helm import harms, holdings
from repot.model.claims import storage_requests
from repot.model.properties import UNKNOWN
from repot.model.values import nested


def release(path, value, chart="example"):
    return {"chart": chart, "values": nested(path, value)}


def settings(content):
    text = base64.b64encode(json.dumps(content).encode()).decode()
    return {"kind": "Secret", "data": {"config.json": text}}


def server(source, **mount):
    container = {
        "name": "nfs",
        "volumeMounts": [{"name": "disk", "mountPath": "/exports", **mount}],
    }
    pod = {"containers": [container], "volumes": [{"name": "disk", **source}]}
    return {"kind": "Deployment", "spec": {"template": {"spec": pod}}}


CLAIMED = {"persistentVolumeClaim": {"claimName": "home"}}


@pytest.mark.parametrize(
    "after",
    [
        release("hub.db.url", "postgresql://db/hub"),
        release("hub.config.JupyterHub.db_url", "sqlite:///other"),
        release("hub.extraConfig.mine", "x = 1\nc.JupyterHub.db_url = 'sqlite://'\n"),
        release("database.hostname", "db.example.com"),
        release("extraEnv", "- name: DB_ADDR\n  value: {{ .Release.Name }}-db\n"),
        release("extraEnv", [{"name": "KC_DB_URL_HOST", "value": "db"}]),
        release("loki.storage.bucketNames.chunks", "other"),
        release("loki.storage.s3.endpoint", "https://s3.example.com"),
        release("postgresql.postgresqlPassword", "new"),
        release("postgresqlPassword", "new", "postgresql"),
        release("auth.password", "new", "oci://registry.example/postgresql"),
        settings({"extra-settings": {"S3Storage": {"bucket_name": "other"}}}),
        settings({"extra-config": "c.CondaStore.database_url = 'sqlite://'"}),
    ],
)
def test_setting_or_removing_another_database_bucket_or_first_password_is_a_loss(after):
    before = {**after, "values": {}} if "chart" in after else settings({})

    assert len(list(redirections(before, after))) == len(list(redirections(after, before))) == 1


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (release("hub.db.url", "mysql://u:old@db/a"), release("hub.db.url", "mysql://u:new@db/a")),
        (release("database.password", "old"), release("database.password", "new")),
        (release("postgresql.image.name", "a"), release("postgresql.image.name", "b")),
        (release("s3.endpoint", "a"), release("s3", UNKNOWN)),
        (settings({"db_url": "a"}), {"kind": "Secret", "data": {"config.json": UNKNOWN}}),
        (server(CLAIMED), server(CLAIMED, readOnly=True)),
    ],
)
def test_change_that_leads_to_the_same_data_is_no_loss(before, after):
    assert list(redirections(before, after)) == []


@pytest.mark.parametrize("after", [server({"emptyDir": {}}), server(CLAIMED, subPath="new")])
def test_server_that_no_longer_shows_its_claim_is_a_loss(after):
    assert list(redirections(server(CLAIMED), after)) == [
        "/exports would no longer show what is on the claim home"
    ]


def test_volume_that_would_be_erased_with_its_claim_is_a_loss():
    before, after = (
        nested("spec.persistentVolumeReclaimPolicy", it) for it in ("Retain", "Recycle")
    )

    assert (len(list(redirections(before, after))), list(redirections(after, before))) == (1, [])


@pytest.mark.parametrize(
    ("kind", "spec"),
    [
        ("Cluster", {"instances": 3, "storage": {"size": "1Gi"}}),
        ("Elasticsearch", {"nodeSets": [{"name": "a", "volumeClaimTemplates": [{"spec": {}}]}]}),
        ("PostgresCluster", {"instances": [{"dataVolumeClaimSpec": {"resources": {}}}]}),
        ("Kafka", {"kafka": {"storage": {"type": "persistent-claim", "size": "1Gi"}}}),
    ],
)
def test_object_for_which_an_operator_makes_claims_is_held_and_guarded(kind, spec):
    held = holdings([{"kind": kind, "metadata": {"name": "db"}, "spec": spec}], "dev")
    emptied = {key: {**each, "spec": {}} for key, each in held.items()}

    assert [each.what for each in harms(held, {}, {})] == [f"the {kind} db would go"]
    assert len(list(harms(held, emptied, {}))) == 1
    assert list(harms(held, held, {})) == []


@pytest.mark.parametrize(
    "spec",
    [
        {"volumes": [{"name": "a", "ephemeral": {"volumeClaimTemplate": {"spec": {}}}}]},
        {"storage": {"type": "ephemeral", "size": "1Gi"}},
        {"persistence": {"enabled": False, "size": "1Gi"}},
        {"volumeClaimTemplates": []},
    ],
)
def test_scratch_space_is_not_data(spec):
    assert list(storage_requests(spec)) == []
