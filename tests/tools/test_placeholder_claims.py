"""The placeholders' claims, against what `helm template` gives for the real charts."""

import subprocess

import pytest
from ruamel.yaml import YAML

from repot.guard.helm import harms, holdings
from repot.model.releases import RELEASES
from tools.sandbox import control_plane
from tools.sandbox.repositories import archive

pytestmark = [pytest.mark.live, pytest.mark.full]

DELETED, STAYS = "deleted on uninstall", "stays"
OLD, NEW = RELEASES["2025.10"].charts, RELEASES["2026.3"].charts
PASSWORDS = "initial_root_password=a,nebari_bot_password=b"
HUB = (OLD["jupyterhub"], "jupyterhub-dev", "")
MINIO = (OLD["minio"], "loki-minio", "")
KEYCLOAK = (OLD["keycloak"], "keycloak", PASSWORDS)
POSTGRESQL = (OLD["postgresql"], "store-postgresql", "")
POSTGRESQL_18 = (NEW["keycloak-database"], "standalone", "")
REDIS = (OLD["redis"], "store-redis", "")
LOKI = (OLD["loki"], "nebari-loki", "write.replicas=1,backend.replicas=1")

CASES = [
    (HUB, "", {"hub-db-dir": DELETED}),
    (HUB, "hub.db.type=postgres", {}),
    (HUB, "fullnameOverride=x", {"x-hub-db-dir": DELETED}),
    (HUB, "fullnameOverride=null", {"jupyterhub-dev-hub-db-dir": DELETED}),
    (MINIO, "", {"loki-minio": DELETED}),
    (MINIO, "persistence.enabled=false", {}),
    (MINIO, "persistence.existingClaim=x", {}),
    (MINIO, "gateway.enabled=true", {}),
    (MINIO, "mode=distributed", {f"data-loki-minio-{n}": STAYS for n in range(4)}),
    (MINIO, "nameOverride=x", {"loki-minio-x": DELETED}),
    (MINIO, "fullnameOverride=x", {"x": DELETED}),
    (KEYCLOAK, "", {"data-keycloak-postgresql-0": STAYS}),
    (KEYCLOAK, "postgresql.enabled=false", {}),
    (KEYCLOAK, "postgresql.persistence.enabled=false", {}),
    (KEYCLOAK, "postgresql.persistence.existingClaim=x", {}),
    (
        KEYCLOAK,
        "postgresql.replication.enabled=true",
        {"data-keycloak-postgresql-primary-0": STAYS},
    ),
    (KEYCLOAK, "postgresql.nameOverride=x", {"data-keycloak-x-0": STAYS}),
    (KEYCLOAK, "postgresql.fullnameOverride=x", {"data-x-0": STAYS}),
    (POSTGRESQL, "", {"data-store-postgresql-postgresql-0": STAYS}),
    (POSTGRESQL, "persistence.enabled=false", {}),
    (POSTGRESQL, "persistence.existingClaim=x", {}),
    (POSTGRESQL, "replication.enabled=true", {"data-store-postgresql-postgresql-primary-0": STAYS}),
    (POSTGRESQL, "nameOverride=x", {"data-store-postgresql-x-0": STAYS}),
    (POSTGRESQL, "fullnameOverride=x", {"data-x-0": STAYS}),
    (POSTGRESQL_18, "", {"data-standalone-postgresql-0": STAYS}),
    (POSTGRESQL_18, "primary.persistence.enabled=false", {}),
    (REDIS, "", {"redis-data-store-redis-master-0": STAYS}),
    (REDIS, "master.persistence.enabled=false", {}),
    (LOKI, "", {"data-loki-write-0": STAYS, "data-loki-backend-0": DELETED}),
    (LOKI, "write.persistence.volumeClaimsEnabled=false", {"data-loki-backend-0": DELETED}),
    (LOKI, "singleBinary.replicas=1", {"storage-nebari-loki-0": DELETED}),
    (LOKI, "nameOverride=x", {"data-x-write-0": STAYS, "data-x-backend-0": DELETED}),
    ((NEW["keycloak"], "keycloak", PASSWORDS), "", {}),
    ((NEW["argo-workflows"], "argo-workflows", ""), "", {}),
    ((NEW["prometheus"], "nebari", ""), "", {}),
]


def render(directory, chart, setting):
    pin, release, base = chart
    file = directory / "chart.tgz"
    file.write_bytes(archive(pin.name, pin.version))
    settings = [f"--set={values}" for values in (base, setting) if values]
    helm = [control_plane.programs() / "helm", "template", release, file, *settings]
    return list(filter(None, YAML(typ="safe").load_all(subprocess.check_output(helm, text=True))))


def claims(objects):
    for item in objects:
        name = item["metadata"]["name"]
        if item["kind"] == "PersistentVolumeClaim":
            yield name, DELETED
        elif item["kind"] == "StatefulSet":
            spec = item["spec"]
            policy = spec.get("persistentVolumeClaimRetentionPolicy", {}).get("whenDeleted")
            fate = DELETED if policy == "Delete" else STAYS
            for template in spec.get("volumeClaimTemplates", []):
                for number in range(spec["replicas"]):
                    yield f"{template['metadata']['name']}-{name}-{number}", fate


@pytest.mark.parametrize(
    ("chart", "setting", "expected"), CASES, ids=[f"{c[0].name} {s}" for c, s, _ in CASES]
)
def test_claims_and_their_fate(tmp_path, chart, setting, expected):
    assert dict(claims(render(tmp_path, chart, setting))) == expected


def test_pods_take_the_node_selector(tmp_path):
    objects = render(tmp_path, REDIS, "master.nodeSelector.dedicated=general")

    (master,) = (item for item in objects if item["kind"] == "StatefulSet")
    assert master["spec"]["template"]["spec"]["nodeSelector"] == {"dedicated": "general"}


HOOK = r"helm\.sh/hook=pre-install"


@pytest.mark.parametrize(
    ("chart", "setting", "lost"),
    [
        (HUB, f"hub.db.pvc.annotations.{HOOK}", "hub-db-dir"),
        (HUB, "hub.db.pvc.storage=512Mi", "hub-db-dir"),
        (HUB, "hub.db.pvc.storage=2Gi,nameOverride=x", None),
        (KEYCLOAK, f"postgresql.commonAnnotations.{HOOK}", "data-keycloak-postgresql-0"),
        (KEYCLOAK, "postgresql.persistence.size=1Gi", "data-keycloak-postgresql-0"),
        (KEYCLOAK, "fullnameOverride=x", "StatefulSet keycloak "),
        (POSTGRESQL, f"commonAnnotations.{HOOK}", "data-store-postgresql-postgresql-0"),
        (MINIO, f"persistence.annotations.{HOOK}", "loki-minio"),
        (REDIS, "master.persistence.existingClaim=x", "redis-data-store-redis-master-0"),
        (REDIS, "master.kind=Deployment", "redis-data-store-redis-master-0"),
        (REDIS, "nameOverride=x", "redis-data-store-redis-master-0"),
        (REDIS, "sentinel.enabled=true", "redis-data-store-redis-master-0"),
        (LOKI, "enterprise.enabled=true", "data-loki-write-0"),
        (LOKI, "read.legacyReadTarget=true", "data-loki-backend-0"),
        (LOKI, "backend.replicas=0", "data-loki-backend-0"),
        (LOKI, "write.replicas=0,fullnameOverride=x", None),
    ],
)
def test_guard_finds_what_it_finds_in_the_real_chart(tmp_path, chart, setting, lost):
    before, after = (holdings(render(tmp_path, chart, each), "dev") for each in ("", setting))

    said = " ".join(each.what for each in harms(before, after, before))

    assert lost in said if lost else not said
