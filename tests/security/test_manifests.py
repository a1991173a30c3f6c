"""Trivy scans the objects that repot declares. A chart's own manifests are not among them."""

import json

import pytest
from ruamel.yaml import YAML

from repot.model.jobs.backup import PARTS
from tests.names.examples import OPTIONAL
from tests.security.rendered import platform_objects
from tools.scanners import trivy
from tools.toolchain.programs import run

pytestmark = pytest.mark.full

# By check and then by object, why a high or critical finding stays.
_METALLB = "MetalLB announces addresses on the node's network. Only a local cluster has it."
_NFS = "It starts the kernel's own NFS server."
ACCEPTED = {
    "Access to host network": {"DaemonSet speaker": _METALLB},
    "Default security context configured": {"DaemonSet speaker": _METALLB},
    "Manage Kubernetes networking": {
        "Role nebari-daskgateway-controller": "It makes a Service for each Dask scheduler."
    },
    "NET_RAW capability added": {
        "DaemonSet speaker": _METALLB,
        "Deployment nebari-conda-store-worker": "The firewall needs it for legacy iptables.",
    },
    "Privileged": {"Deployment nebari-conda-store-worker": _NFS, "Deployment nfs-server-nfs": _NFS},
    "Root file system is not read-only": {
        **dict.fromkeys(
            (f"CronJob repot-scheduled-{part}" for part in PARTS), "restic writes its cache there."
        ),
        **dict.fromkeys(
            ("CronJob extcr-cred-updater", "Job extcr-cred-updater", "Job keycloak-add-bot"),
            "Its command-line client writes a session there, and the pod ends within a minute.",
        ),
        **dict.fromkeys(
            ("Deployment nebari-ext-portal-deployment", "Deployment nebari-ext-status-deployment"),
            "The image is the operator's own.",
        ),
        "Deployment nebari-conda-store-server": "It writes its migrations' settings there.",
        "Deployment nebari-conda-store-worker": "Builds have their package caches there.",
        "Deployment nebari-traefik-ingress": "An operator's plugins are downloaded there.",
        "Deployment nebari-workflow-controller": "It is Nebari's image, and is off by default.",
        "Deployment nfs-server-nfs": "It writes /etc/exports as it starts.",
    },
}
CONFIGS = [("aws", {}), ("existing", OPTIONAL), ("gcp", {}), ("local", {})]


def test_every_high_finding_has_a_reason(write_config, tmp_path):
    folder = tmp_path / "objects"
    folder.mkdir()
    for example, changes in CONFIGS:
        config = write_config(example, changes | {"nebari_version": "2026.3.1"})
        for each in json.loads(json.dumps(platform_objects(config))):
            YAML().dump(each, folder / f"{each['kind']} {each['metadata']['name']} {example}.yaml")
    offline = ("--skip-check-update", "--skip-version-check", "--disable-telemetry")
    options = ("--format=json", "--severity=HIGH,CRITICAL", f"--cache-dir={tmp_path}", *offline)

    results = json.loads(run(trivy(), "config", *options, folder))["Results"]

    found = {
        (each["Title"], result["Target"].rpartition(" ")[0])
        for result in results
        for each in result.get("Misconfigurations", ())
    }
    assert len(results) > 100
    assert found == {(check, name) for check, reasons in ACCEPTED.items() for name in reasons}
