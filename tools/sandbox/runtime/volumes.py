"""A pod's volumes as folders, and its variables, as the kubelet would make them."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path

from tools.sandbox.control_plane import Api, Json
from tools.toolchain import ToolError

ClaimFolder = Callable[[str], Path]  # By the claim's name.

_REFERENCE = re.compile(r"\$\$|\$\(([^)]*)\)")
_TOKEN_SECONDS = 24 * 3600


class Provisions:
    """Raises for a Secret, ConfigMap or key that is not there, which keeps a real pod down too."""

    def __init__(self, api: Api, pod: Json, own: Path, claims: ClaimFolder) -> None:
        self._api, self._pod, self._claims = api, pod, claims
        self._namespace = pod["metadata"]["namespace"]
        self._base = f"/api/v1/namespaces/{self._namespace}"
        self._folders = {
            each["name"]: self._fill(each, own / each["name"])
            for each in pod["spec"].get("volumes", ())
        }

    def mounts(self, container: Json) -> dict[str, Path]:
        """What is at each path."""
        found = {}
        for each in container.get("volumeMounts", ()):
            source = self._folders[each["name"]] / each.get("subPath", "")
            if not source.resolve().is_relative_to(self._folders[each["name"]].resolve()):
                raise ToolError(f"The subpath {each['subPath']!r} leaves its volume.")
            if not source.exists():
                source.mkdir(parents=True)
            found[each["mountPath"]] = source
        return found

    def variables(self, container: Json) -> dict[str, str]:
        found: dict[str, str] = {}
        for each in container.get("envFrom", ()):
            found |= self._api.secret(self._namespace, each["secretRef"]["name"])
        for each in container.get("env", ()):
            field = each.get("valueFrom", {}).get("fieldRef", {}).get("fieldPath", "")
            if label := re.fullmatch(r"metadata\.labels\['(.*)'\]", field):
                found[each["name"]] = self._pod["metadata"]["labels"][label[1]]
            elif source := each.get("valueFrom", {}).get("secretKeyRef"):
                found[each["name"]] = self._api.secret(self._namespace, source["name"])[
                    source["key"]
                ]
            else:
                found[each["name"]] = expanded(each.get("value", ""), found)
        return found

    def _fill(self, volume: Json, folder: Path) -> Path:
        if claim := volume.get("persistentVolumeClaim"):
            folder = self._claims(claim["claimName"])
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in self._texts(volume).items():
            (folder / name).write_text(text)
        return folder

    def _texts(self, volume: Json) -> Mapping[str, str]:
        if source := volume.get("secret"):
            return self._api.secret(self._namespace, source["secretName"])
        if source := volume.get("configMap"):
            return self._config_map(source["name"])
        if "projected" in volume:  # Only the service account's volume is of that kind.
            account = f"{self._base}/serviceaccounts/{self._pod['spec']['serviceAccountName']}"
            request = {"spec": {"expirationSeconds": _TOKEN_SECONDS}}
            token = self._api.call("POST", f"{account}/token", request)["status"]["token"]
            return {
                **self._config_map("kube-root-ca.crt"),
                "namespace": self._namespace,
                "token": token,
            }
        return {}

    def _config_map(self, name: str) -> dict[str, str]:
        return dict(self._api.call("GET", f"{self._base}/configmaps/{name}").get("data", {}))


def expanded(text: str, variables: Mapping[str, str]) -> str:
    """Kubernetes fills in `$(NAME)`, and reads `$$` as one dollar sign."""
    return _REFERENCE.sub(lambda it: "$" if it[1] is None else variables.get(it[1], it[0]), text)
