"""A kubeconfig with one cluster and one user."""

import json
from collections.abc import Mapping
from typing import Any

EXEC_VERSION = "client.authentication.k8s.io/v1beta1"


def kubeconfig_text(name: str, server: str, authority: str, user: Mapping[str, Any]) -> str:
    """Return a kubeconfig as JSON. `authority` is the CA's certificate, in base64."""
    cluster = {"server": server, "certificate-authority-data": authority}
    return json.dumps(
        {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": name,
            "clusters": [{"name": name, "cluster": cluster}],
            "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
            "users": [{"name": name, "user": user}],
        }
    )


def signed_in_by(command: str, *arguments: str) -> dict[str, Any]:
    """Return a user who asks for a token each time, so that state holds no expired one."""
    return {"exec": {"apiVersion": EXEC_VERSION, "command": command, "args": list(arguments)}}
