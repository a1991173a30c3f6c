import base64
from dataclasses import replace

import pytest
from ruamel.yaml import YAML

from repot.components.services.ssh import Ssh, SshArgs
from tests.components.conftest import site_of

DEPLOYMENT = "kubernetes:apps/v1:Deployment"
SECRET = "kubernetes:core/v1:Secret"
ROUTE = "kubernetes:traefik.containo.us/v1alpha1:IngressRouteTCP"


@pytest.fixture(scope="module")
def ssh(declare):
    """As on an adopted deployment, which alone has SFTP."""
    site = replace(site_of("2025.10"), hardened=False)
    return declare(lambda: Ssh("ssh", SshArgs(site=site, home_claim="homes")))


def test_hardened_site_has_no_sftp_and_nothing_mounts_the_home_directories(declare, site):
    declared = declare(lambda: Ssh("ssh", SshArgs(site=site, home_claim="homes")))

    assert [
        each.name for each in declared if "sftp" in each.name or "homes" in str(each.plain)
    ] == []


def pod(ssh, protocol):
    return ssh[DEPLOYMENT, f"ssh-{protocol}"].plain["spec"]["template"]["spec"]


def stored(ssh, protocol, key):
    return base64.b64decode(ssh[SECRET, f"ssh-{protocol}"].plain["data"][key]).decode()


def test_both_servers_present_one_protected_host_key(ssh):
    assert ssh["tls:index/privateKey:PrivateKey", "ssh-host-key"].protect
    assert stored(ssh, "ssh", "jupyterhub-ssh.host-key") == "ssh-host-key-value"
    assert stored(ssh, "sftp", "hostKey") == "ssh-host-key-value"


def test_settings_name_the_hub_and_the_mounted_key(ssh):
    text = ssh["kubernetes:core/v1:ConfigMap", "ssh-settings"].plain["data"]["values.yaml"]
    settings = YAML(typ="safe").load(text)
    mounts = {m["name"]: m["mountPath"] for m in pod(ssh, "ssh")["containers"][0]["volumeMounts"]}

    assert settings["hubUrl"] == stored(ssh, "sftp", "hubUrl") == "http://proxy-public.dev:80"
    key_path = settings["ssh"]["config"]["JupyterHubSSH"]["host_key_path"]
    assert key_path == f"{mounts['secrets']}/jupyterhub-ssh.host-key"


@pytest.mark.parametrize(
    ("protocol", "outside", "inside"), [("ssh", 8022, 8022), ("sftp", 8023, 22)]
)
def test_each_entry_point_leads_to_its_server(ssh, protocol, outside, inside):
    route = ssh[ROUTE, f"ssh-{protocol}"].plain["spec"]
    service = ssh["kubernetes:core/v1:Service", f"ssh-{protocol}-service"].plain

    assert route["entryPoints"] == [protocol]
    assert route["routes"][0]["services"] == [
        {"name": service["metadata"]["name"], "port": outside}
    ]
    assert service["spec"]["ports"] == [{"name": protocol, "port": outside, "targetPort": protocol}]
    ports = pod(ssh, protocol)["containers"][0]["ports"]
    assert ports == [{"name": protocol, "containerPort": inside}]


def test_sftp_sees_home_directories_but_not_shared_folders(ssh):
    sftp = pod(ssh, "sftp")

    assert sftp["volumes"][0]["persistentVolumeClaim"] == {"claimName": "homes"}
    assert sftp["containers"][0]["volumeMounts"][0]["subPath"] == "home"
