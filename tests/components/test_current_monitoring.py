"""Monitoring on release 2027.1, and on the way there."""

import base64
import json
from dataclasses import replace

import pytest

from repot.components.kit import ObjectService, OutsideBucket, Site
from repot.components.services.monitoring import Logs, LogsArgs
from repot.components.services.monitoring.dashboards import dashboard_files
from repot.components.services.monitoring.scraping import KEYCLOAK_JOB, scrape_configs
from repot.model.releases import LAST_OF_NEBARI, with_parts
from repot.model.upgrades import PARTS
from tests.components.services_stack import awaited, parts_of
from tests.support import NEWEST

RELEASE = "kubernetes:helm.sh/v3:Release"
CLAIM = "kubernetes:core/v1:PersistentVolumeClaim"


def test_logs_go_to_a_protected_disk_and_no_service_that_is_off_is_watched(declare, write_config):
    sized = {"singleBinary": {"persistence": {"size": "80Gi"}}}
    off = {"conda_store.enabled": False, "dask_gateway.enabled": False}
    config = write_config(changes=NEWEST | off | {"monitoring.overrides.loki": sized})

    resources = parts_of(declare, config, "monitoring", "logs")

    releases = {it.name: it for it in resources if it.type == RELEASE}
    assert releases.keys() == {"monitoring", "logs-store", "logs-collector"}
    disk, loki = resources[CLAIM, "logs-disk"], releases["logs-store"]
    assert disk.protect
    assert disk.plain["spec"]["resources"]["requests"]["storage"] == "80Gi"
    volume = loki.plain["values"]["singleBinary"]["persistence"]["dataVolumeParameters"]
    assert volume == {"persistentVolumeClaim": {"claimName": disk.plain["metadata"]["name"]}}
    assert loki.urn in awaited(resources, releases["logs-collector"])
    metrics, alloy = (releases[name].plain["values"] for name in ("monitoring", "logs-collector"))
    (source,) = metrics["grafana"]["additionalDataSources"]
    assert f'"{source["url"]}/loki/api/v1/push"' in alloy["alloy"]["configMap"]["content"]
    rules = [*alloy["rbac"]["rules"], *alloy["rbac"]["clusterRules"]]
    assert [rule["resources"] for rule in rules] == [["pods"], ["pods/log"]]
    assert metrics["crds"]["upgradeJob"]["enabled"] is True
    dashboards = resources["kubernetes:core/v1:ConfigMap", "monitoring-dashboards"].plain["data"]
    watched = json.dumps([dashboards, metrics["prometheus"]]).lower()
    assert [word for word in ("conda", "dask-worker", "kuberhealthy") if word in watched] == []


def test_moving_logs_to_a_bucket_drops_protected_data_and_keeps_keys_from_helm(declare):
    service = ObjectService(
        endpoint="https://s3.example.com", region="r", access_key_id="1", secret_access_key="a${b}"
    )
    on_disk = LogsArgs(site=Site())
    in_bucket = replace(on_disk, bucket=OutsideBucket(service=service, name="logs"))

    before = declare(lambda: Logs("logs", on_disk))
    after = declare(lambda: Logs("logs", in_bucket))

    staying = {it.urn for it in after}
    assert [it.name for it in before if it.protect and it.urn not in staying] == ["logs-disk"]
    values = after[RELEASE, "logs-store"].plain["values"]
    assert values["loki"]["schemaConfig"]["configs"][0]["object_store"] == "s3"
    assert "a${b}" not in json.dumps(values)
    keys = after["kubernetes:core/v1:Secret", "logs-keys"].plain
    assert base64.b64decode(keys["data"]["AWS_SECRET_ACCESS_KEY"]) == b"a${b}"
    mounted = values["singleBinary"]["extraEnvFrom"]
    assert mounted == [{"secretRef": {"name": keys["metadata"]["name"]}}]


@pytest.mark.parametrize(
    ("steps", "keycloak", "sign_ins", "connections"),
    [
        (0, "keycloakx-http.dev.svc/auth/realms/master/metrics", "logins", "entrypoint_open"),
        (1, "server.dev.svc:9000/auth/metrics", "user_events", "entrypoint_open"),
        (4, "server.dev.svc:9000/auth/metrics", "user_events", "open"),
    ],
)
def test_metrics_follow_each_service_as_it_is_upgraded(steps, keycloak, sign_ins, connections):
    release = with_parts(LAST_OF_NEBARI, PARTS[:steps])

    jobs = scrape_configs(Site(release=release), "token", has_conda_store=True)
    dashboards = dashboard_files(release)

    (job,) = (job for job in jobs if job["job_name"] == KEYCLOAK_JOB)
    assert (job["static_configs"][0]["targets"][0] + job["metrics_path"]).endswith(keycloak)
    assert f"keycloak_{sign_ins}" in dashboards["keycloak.json"]
    assert f"traefik_{connections}_connections" in dashboards["traefik.json"]
