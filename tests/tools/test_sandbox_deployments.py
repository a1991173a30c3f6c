"""The real engine and real clients, against each kind of sandbox."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from tenacity import Retrying, stop_after_delay, wait_fixed

from repot.model.releases import RELEASES
from tools.sandbox import sandbox

pytestmark = [pytest.mark.live, pytest.mark.full]

PROGRAMS = Path(__file__).with_name("programs")
TOKEN_URL = "https://nebari.example.com/auth/realms/master/protocol/openid-connect/token"


class Shell:
    def __init__(self, box, directory):
        self.box, self.directory = box, directory

    def attempt(self, *argv, text=None):
        variables = ("PULUMI_CONFIG_PASSPHRASE=probe", "PULUMI_STACK=probe")
        command = self.box.command("env", *variables, *argv)
        return subprocess.run(
            command, cwd=self.directory, input=text, capture_output=True, text=True
        )

    def __call__(self, *argv, text=None):
        result = self.attempt(*argv, text=text)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def aws(self, *argv):
        return json.loads(self("aws", *argv) or "{}")

    def signs_in(self, user, password):
        form = f"grant_type=password&client_id=admin-cli&username={user}&password={password}"
        answer = json.loads(self("curl", "--silent", "--insecure", TOKEN_URL, "--data", form))
        return "access_token" in answer

    def install_keycloak(self, release, password):
        pin = RELEASES[release].charts["keycloak"]
        values = f"initial_root_password={password},nebari_bot_password=bot"
        helm = ("helm", "upgrade", "--install", "--wait", "--create-namespace", "--namespace=dev")
        if database := RELEASES[release].charts.get("keycloak-database"):
            chart = f"{database.repository}/{database.name}"
            self(*helm, "keycloak-postgres-standalone", chart, "--version", database.version)
        chart = (pin.name, "--repo", pin.repository, "--version", pin.version)
        self(*helm, "keycloak", *chart, "--set", values)


@pytest.fixture(scope="module", params=RELEASES)
def existing(request):
    with sandbox(release=request.param) as box:
        yield request.param, box


def test_pulumi_deploys_charts_and_a_realm(existing, tmp_path):
    shell = Shell(existing[1], shutil.copytree(PROGRAMS / "platform", tmp_path / "project"))
    shell("pulumi", "login", f"file://{tmp_path}")
    shell("pulumi", "stack", "init", "probe")

    shell("pulumi", "up", "--yes", "--skip-preview")
    shell("pulumi", "preview", "--refresh", "--expect-no-changes", "--diff")
    shell("pulumi", "destroy", "--yes", "--skip-preview")

    assert "probe" not in shell("kubectl", "get", "namespaces")


def test_keycloaks_accounts_come_from_its_first_boot_and_go_with_its_claim(existing, tmp_path):
    release, box = existing
    shell = Shell(box, tmp_path)

    shell.install_keycloak(release, "first")
    assert shell.signs_in("root", "first")
    assert shell.signs_in("nebari-bot", "bot") == (release == "2025.10")

    shell("helm", "uninstall", "--namespace=dev", "keycloak", "--wait")
    shell.install_keycloak(release, "second")
    assert shell.signs_in("root", "first")

    shell("kubectl", "delete", "namespace", "dev")
    for attempt in Retrying(stop=stop_after_delay(60), wait=wait_fixed(1), reraise=True):
        with attempt:
            assert not shell.signs_in("root", "first")

    shell.install_keycloak(release, "third")
    assert shell.signs_in("root", "third")
    shell("kubectl", "delete", "namespace", "dev")


@pytest.mark.parametrize(("password", "outcome"), [("right", "Complete"), ("wrong", "Failed")])
def test_a_job_with_keycloaks_image_really_runs(existing, tmp_path, password, outcome):
    release, box = existing
    shell = Shell(box, tmp_path)
    shell.install_keycloak(release, "right")
    secret = ("secret", "generic", password, f"--from-literal=password={password}")
    shell("kubectl", "--namespace=dev", "create", *secret)
    source = {"secretKeyRef": {"name": password, "key": "password"}}
    login = '--server "$KEYCLOAK_URL" --realm master --user root --password "$PASSWORD"'
    container = {
        "name": "main",
        "image": RELEASES[release].images["keycloak"],
        "command": ["/bin/sh", "-c", f"/opt/keycloak/bin/kcadm.sh config credentials {login}"],
        "env": [
            {"name": "KEYCLOAK_URL", "value": "http://keycloak-keycloakx-http.dev:80/auth"},
            {"name": "PASSWORD", "valueFrom": source},
        ],
    }
    pod = {"spec": {"restartPolicy": "Never", "containers": [container]}}
    job = {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": password}}
    job["spec"] = {"backoffLimit": 0, "template": pod}

    shell("kubectl", "--namespace=dev", "create", "--filename=-", text=json.dumps(job))

    wait = ("wait", f"--for=condition={outcome}", "--timeout=120s", f"job/{password}")
    shell("kubectl", "--namespace=dev", *wait)
    shell("kubectl", "delete", "namespace", "dev")


def test_an_eks_cluster_lives_changes_and_leaves_nothing(tmp_path):
    with sandbox(provider="aws") as box:
        shell = Shell(box, shutil.copytree(PROGRAMS / "eks", tmp_path / "project"))
        shell("aws", "s3", "mb", "s3://state")
        put = ("aws", "s3api", "put-object", "--bucket=state", "--key=lease", "--if-none-match=*")
        shell(*put)
        assert "PreconditionFailed" in shell.attempt(*put).stderr
        key = shell.aws("kms", "create-key")["KeyMetadata"]["KeyId"]
        shell("pulumi", "login", "s3://state")
        shell("pulumi", "stack", "init", "probe", f"--secrets-provider=awskms://{key}")

        for variables in ([], ["CHANGED=1"]):
            shell(*variables, "pulumi", "up", "--yes", "--skip-preview")
            shell(*variables, "pulumi", "preview", "--refresh", "--expect-no-changes", "--diff")
        shell("aws", "eks", "update-kubeconfig", "--name=probe")
        assert "dedicated=general" in shell("kubectl", "get", "nodes", "--show-labels")
        shell("pulumi", "destroy", "--yes", "--skip-preview")

        assert shell.aws("eks", "list-clusters")["clusters"] == []
        assert shell.aws("autoscaling", "describe-auto-scaling-groups")["AutoScalingGroups"] == []
        assert shell.aws("ec2", "describe-launch-templates")["LaunchTemplates"] == []
        assert all(vpc["IsDefault"] for vpc in shell.aws("ec2", "describe-vpcs")["Vpcs"])
