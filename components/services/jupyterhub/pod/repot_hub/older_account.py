"""Who a user is inside their server, and the tokens that it gets."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from .mounts import GROUP_ID, USER_ID, Custom, Settings, conda_namespaces
from .names import unexpanded
from .scripts import home_script

Entries = Iterable[Mapping[str, Any]]

# The container runtime adds these groups of the image's uid 1000. Shells complain if unnamed.
_IMAGE_GROUP_IDS = (4, 20, 24, 25, 27, 29, 30, 44, 46)
# Most rights first.
_ARGO_ACCOUNTS = {"admin": "argo-admin", "developer": "argo-developer", "analyst": "argo-viewer"}
_CONDA_STORE_VARIABLES = {
    "CONDA_STORE_TOKEN": "conda-store-api-token",
    "CONDA_STORE_SERVICE": "conda-store-service-name",
    "CONDA_STORE_SERVICE_NAMESPACE": "conda-store-service-namespace",
}
_TRUSTED_FILE = "/tmp/trusted-certificates.pem"
_JUPYTER_CONFIG = {"CondaKernelSpecManager": {"name_format": "{environment}"}}


def nss_files(users: Entries, groups: Entries) -> tuple[str, str]:
    """The passwd and group files that nss_wrapper answers from."""
    accounts = []
    for user in users:
        name = user["username"]
        fields = (name, "x", user["uid"], user["gid"], name, f"/home/{name}", "/bin/bash")
        accounts.append(":".join(map(str, fields)))
    return "\n".join(accounts), "\n".join(f"{g['groupname']}:x:{g['gid']}:" for g in groups)


def identity(
    custom: Custom,
    username: str,
    groups: Sequence[str],
    uid: int = USER_ID,
    gid: int = GROUP_ID,
    write_nss_files: Callable[[Entries, Entries], tuple[str, str]] = nss_files,
) -> Settings:
    """Everyone has the same IDs, so nss_wrapper supplies the name."""
    home = f"/home/{username}"
    named_groups = {"users": gid, **{f"nogroup{number}": number for number in _IMAGE_GROUP_IDS}}
    passwd, group = write_nss_files(
        [{"username": username, "uid": uid, "gid": gid}],
        [{"groupname": name, "gid": number} for name, number in named_groups.items()],
    )
    root = custom.get("conda-store-mount")
    folders = [f"{root}/{name}/envs" for name in conda_namespaces(custom, username, groups)]
    files = [passwd, group, json.dumps({"envs_dirs": folders}), json.dumps(_JUPYTER_CONFIG)]
    # Neither KubeSpawner nor Kubernetes fills anything in within a hook.
    start = [*home_script("start-account"), home, *files, "shared" if groups else ""]
    if "ca-bundle" in custom:
        start += [custom["ca-bundle"], _TRUSTED_FILE]
    return {
        "uid": uid,
        "gid": gid,
        "fs_gid": gid,
        "notebook_dir": unexpanded(home),
        "extra_container_config": {"workingDir": home},
        "lifecycle_hooks": {"postStart": {"exec": {"command": start}}},
        "environment": {
            "HOME": unexpanded(home),
            "SHELL": "/bin/bash",
            "NB_UMASK": "0002",
            "PIP_REQUIRE_VIRTUALENV": "true",
            "LD_PRELOAD": "libnss_wrapper.so",
            "NSS_WRAPPER_PASSWD": "/tmp/passwd",
            "NSS_WRAPPER_GROUP": "/tmp/group",
        },
    }


def argo_environment(custom: Custom, groups: Sequence[str]) -> Settings:
    """With Argo off its Secrets do not exist, and a pod that named one would never start."""
    accounts = [account for group, account in _ARGO_ACCOUNTS.items() if group in groups]
    if not accounts or not custom["argo-workflows-enabled"]:
        return {}
    return {
        "HERA_TOKEN": _from_secret(f"{accounts[0]}.service-account-token", "token"),
        "ARGO_TOKEN": "Bearer $(HERA_TOKEN)",
        "ARGO_SERVER": f"{custom['external-url']}:443",
        "ARGO_BASE_HREF": "/argo",
        "ARGO_NAMESPACE": custom["namespace"],
        "ARGO_HTTP1": "true",  # gRPC does not get through the route's path prefix.
    }


def trust_environment(custom: Custom) -> dict[str, str]:
    """Return the variables with which a user's programs trust the platform's certificate."""
    names = ("REQUESTS_CA_BUNDLE", "SSL_CERT_FILE") if "ca-bundle" in custom else ()
    return dict.fromkeys(names, _TRUSTED_FILE)


def conda_store_environment(custom: Custom) -> Settings:
    """Return the token that notebook jobs need in Argo. It can view every user's environments."""
    if not custom["workflow-controller-enabled"]:
        return {}
    return {
        variable: _from_secret("argo-workflows-conda-store-token", key)
        for variable, key in _CONDA_STORE_VARIABLES.items()
    }


def _from_secret(name: str, key: str) -> Settings:
    return {"valueFrom": {"secretKeyRef": {"name": name, "key": key}}}
