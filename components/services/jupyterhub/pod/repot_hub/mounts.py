"""What a user's server mounts. Each function gives KubeSpawner settings, which are then merged.

`custom` is the chart's value of that name. Argo's admission controller reads these pods, and
knows the volumes by their claims and subpaths.
"""

from __future__ import annotations

import ast
from collections.abc import Mapping, Sequence
from typing import Any

from .names import unexpanded, unformatted
from .scripts import home_script

Custom = Mapping[str, Any]
Settings = dict[str, Any]

USER_ID = 1000
GROUP_ID = 100
# With NET_RAW, a container could send packets that the firewall never sees.
_CONFINED = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["NET_RAW"]}}


def firewall(custom: Custom) -> Settings:
    """Return the init container that closes NFS and the metadata address. It must come first."""
    container = {**custom["firewall"]}
    container["command"] = [unformatted(word) for word in container["command"]]
    return {"init_containers": [container]}


def home(custom: Custom, username: str) -> Settings:
    path = f"home/{username}"
    prepare = _init_container(
        "initialize-home-mount",
        custom["init-images"]["shell"],
        [*home_script("prepare-home"), f"/mnt/{path}", "/etc/skel"],
        [_mount("home", "/mnt", path), {"name": "skel", "mountPath": "/etc/skel"}],
    )
    skeleton = _config_map("skel", custom["skel-mount"]["name"])
    volumes = [_claim("home", custom["home-pvc"]), skeleton]
    return _settings(volumes, [_mount("home", "", path)], [prepare])


def shared(custom: Custom, groups_to_volume_mount: Sequence[str]) -> Settings:
    # A pod that names one claim in two volumes never starts.
    separate = custom["shared-pvc"] != custom["home-pvc"]
    volume = "shared" if separate else "home"
    paths = [f"shared/{group}" for group in dict.fromkeys(groups_to_volume_mount)]
    return _settings(
        [_claim(volume, custom["shared-pvc"])] if separate else [],
        [_mount(volume, "", path) for path in paths],
        _set_modes(custom, "initialize-shared-mounts", "777", volume, paths),
    )


def conda_namespaces(custom: Custom, username: str, groups: Sequence[str]) -> list[str]:
    """Each comes once, since Kubernetes refuses two mounts on one path."""
    if "conda-store-pvc" not in custom:
        return []
    common = [custom["default-conda-store-namespace"], "global"]
    return list(dict.fromkeys([username, *common, *groups]))


def conda_store(custom: Custom, username: str, groups: Sequence[str]) -> Settings:
    namespaces = conda_namespaces(custom, username, groups)
    if not namespaces:
        return {}
    mounts = [_mount("conda-store", custom["conda-store-mount"], name) for name in namespaces]
    return _settings(
        [_claim("conda-store", custom["conda-store-pvc"])],
        # Every user has the ID that owns the builds, so no mode would stop a write.
        [{**mount, "readOnly": True} for mount in mounts],
        _set_modes(custom, "initialize-conda-store-mounts", "755", "conda-store", namespaces),
    )


def extra(custom: Custom) -> Settings:
    volumes, mounts = {}, []
    for folder, source in custom["extra-mounts"].items():
        name = source["name"]
        declare = _claim if source["kind"] == "persistentvolumeclaim" else _config_map
        volumes[name] = declare(name, name)
        mounts.append({"name": name, "mountPath": folder})
    return _settings(list(volumes.values()), mounts, [])


def repositories(custom: Custom, username: str) -> Settings:
    listed = custom["initial-repositories"]
    entries = ast.literal_eval(listed) if isinstance(listed, str) else listed
    pairs = [f"{folder} {url}" for entry in entries for folder, url in entry.items()]
    if not pairs:
        return {}
    script, path = "git-clone-update", f"home/{username}"
    clone = _init_container(
        "pre-populate-git-repos",
        custom["init-images"]["git"],
        ["/bin/sh", f"/mnt/extras/{script}.sh", *pairs],
        [_mount("home", "/mnt", path), {"name": script, "mountPath": "/mnt/extras"}],
    )
    # As the user, so that no file's owner or mode has to be changed afterwards.
    clone["securityContext"] |= {"runAsUser": USER_ID, "runAsGroup": GROUP_ID}
    clone["workingDir"] = unformatted(f"/mnt/{path}")
    clone["env"] = [{"name": "HOME", "value": "/tmp"}]
    return _settings([_config_map(script, script)], [], [clone])


def _settings(volumes: list[Any], mounts: list[Any], init_containers: list[Any]) -> Settings:
    return {
        "extra_pod_config": {"volumes": volumes},
        "extra_container_config": {"volumeMounts": mounts},
        "init_containers": init_containers,
    }


def _set_modes(
    custom: Custom, name: str, mode: str, volume: str, paths: Sequence[str]
) -> list[Settings]:
    """The kubelet makes a missing subpath itself, but as root."""
    if not paths:
        return []
    mounts = [_mount(volume, "/mnt", path) for path in paths]
    command = ["chmod", mode, *(mount["mountPath"] for mount in mounts)]
    return [_init_container(name, custom["init-images"]["shell"], command, mounts)]


def _init_container(
    name: str, image: str, command: Sequence[str], mounts: Sequence[Mapping[str, str]]
) -> Settings:
    return {
        "name": name,
        "image": image,
        "command": [unexpanded(word) for word in command],
        "securityContext": {"runAsUser": 0, **_CONFINED},
        "volumeMounts": [{key: unformatted(text) for key, text in m.items()} for m in mounts],
    }


def _mount(volume: str, parent: str, sub_path: str) -> dict[str, str]:
    return {"name": volume, "mountPath": f"{parent}/{sub_path}", "subPath": sub_path}


def _claim(volume: str, claim: str) -> Settings:
    return {"name": volume, "persistentVolumeClaim": {"claimName": claim}}


def _config_map(volume: str, name: str) -> Settings:
    return {"name": volume, "configMap": {"name": name}}
