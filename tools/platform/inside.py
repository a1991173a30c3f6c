"""What is done inside the sandbox. Usage: inside FOLDER PASSWORD"""

import secrets
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import httpx
from cryptography import x509
from ruamel.yaml import YAML

from repot.model.keycloak import ADMIN_CLIENT, BASE_PATH, REALM
from repot.model.values import merge_values
from tools.sandbox.authority import Authority

USER = "ada"


def deploy(folder: Path, root_password: str, settings: Mapping[str, Any] | None = None) -> Any:
    """With a certificate from an authority of its own, which all must verify. Gives the config."""
    config = YAML(typ="safe").load(Path(__file__).with_name("config.yaml"))
    authority = Authority(folder / "tls", "Laboratory")
    chain = authority.issue(x509.DNSName(config["domain"]))
    own = {
        "certificate": {"ca_bundle": authority.pem.decode()},
        "security": {"keycloak": {"initial_root_password": root_password}},
    }
    YAML().dump(merge_values(config, own, settings or {}), folder / "nebari-config.yaml")
    namespace, secret = config["namespace"], config["certificate"]["secret_name"]
    for command in (
        ["repot", "deploy", "--yes", "--only=cluster", "--only=addons"],
        [
            "kubectl",
            "-n",
            namespace,
            "create",
            "secret",
            "tls",
            secret,
            f"--cert={chain}",
            f"--key={chain}",
        ],
        ["repot", "deploy", "--yes", "--changed-only"],
    ):
        subprocess.run(command, cwd=folder, check=True)
    return config


def add_user(domain: str, root_password: str, password: str) -> None:
    form = {"client_id": ADMIN_CLIENT, "username": "root", "password": root_password}
    with httpx.Client(base_url=f"https://{domain}{BASE_PATH}", verify=False, timeout=60) as http:
        path = "/realms/master/protocol/openid-connect/token"
        token = http.post(path, data={"grant_type": "password", **form}).raise_for_status().json()
        account = {
            "username": USER,
            "enabled": True,
            "groups": ["/admin"],
            "credentials": [{"type": "password", "value": password}],
        }
        bearer = {"Authorization": f"Bearer {token['access_token']}"}
        http.post(f"/admin/realms/{REALM}/users", json=account, headers=bearer).raise_for_status()


if __name__ == "__main__":
    root = secrets.token_hex()
    add_user(deploy(Path(sys.argv[1]), root)["domain"], root, sys.argv[2])
