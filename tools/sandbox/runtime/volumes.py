"""A pod's volumes as folders, and its variables, as the kubelet would make them."""

import base64
import re
from collections.abc import Callable, Mapping
from pathlib import Path

import httpx

from tools.sandbox.control_plane import Api, Json
from tools.toolchain import ToolError

ClaimFolder = Callable[[str], Path]  # By the claim's name.

_REFERENCE = re.compile(r"\$\$|\$\(([^)]*)\)")
_TOKEN_SECONDS = 24 * 3600


class Provisions:
    """Raises for a Secret, ConfigMap or key that is not there, which keeps a real pod down too."""

    def __init__(self, api: Api, pod: Json, address: str, own: Path, claims: ClaimFolder) -> None:
        self._api, self._claims = api, claims
        self._pod: Json = {**pod, "status": {"podIP": address, "hostIP": "127.0.0.1"}}
        self._base = f"/api/v1/namespaces/{pod['metadata']['namespace']}"
        self._folders = {
            each["name"]: self._fill(each, own / each["name"])
            for each in pod["spec"].get("volumes", ())
        }

    def mounts(self, container: Json) -> dict[str, Path]:
        """Return what is at each path."""
        found = {}
        for each in container.get("volumeMounts", ()):
            source = self._folders[each["name"]] / each.get("subPath", "")
            if not source.resolve().is_relative_to(self._folders[each["name"]].resolve()):
                raise ToolError(f"The subpath {each['subPath']!r} leaves its volume.")
            if not source.exists():
                source.mkdir(parents=True, exist_ok=True)
            found[each["mountPath"]] = source
        return found

    def variables(self, container: Json) -> dict[str, str]:
        found: dict[str, str] = {}
        for each in container.get("envFrom", ()):
            kind = "secret" if "secretRef" in each else "configMap"
            held = self._data(kind, each[f"{kind}Ref"])
            found |= {key: content.decode() for key, content in held.items()}
        for each in container.get("env", ()):
            if "valueFrom" not in each:
                found[each["name"]] = expanded(each.get("value", ""), found)
            elif (text := self._referred(each["valueFrom"])) is not None:
                found[each["name"]] = text
        return found

    def _referred(self, reference: Json) -> str | None:
        ((kind, source),) = reference.items()
        if kind == "fieldRef":
            return self._field(source["fieldPath"])
        held = self._data(kind.removesuffix("KeyRef"), source)
        if source.get("optional") and source["key"] not in held:
            return None
        return held[source["key"]].decode()

    def _field(self, path: str) -> str:
        if found := re.fullmatch(r"metadata\.(labels|annotations)\['(.*)'\]", path):
            return str(self._pod["metadata"].get(found[1], {}).get(found[2], ""))
        part, name = path.split(".")
        return str(self._pod[part][name])

    def _fill(self, volume: Json, folder: Path) -> Path:
        if claim := volume.get("persistentVolumeClaim"):
            return self._claims(claim["claimName"])
        folder.mkdir(parents=True, exist_ok=True)
        kind, source = next(each for each in volume.items() if each[0] != "name")
        if kind == "emptyDir":
            folder.chmod(0o777)
        for name, content in self._files(kind, source).items():
            file = folder / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content)
            file.chmod(source.get("defaultMode", 0o644))
        return folder

    def _files(self, kind: str, source: Json) -> dict[str, bytes]:
        """Return the files of a volume's source, by their paths in it."""
        files: dict[str, bytes] = {}
        if kind == "projected":
            for each in source["sources"]:
                files |= self._files(*next(iter(each.items())))
        elif kind == "downwardAPI":
            for each in source["items"]:
                files[each["path"]] = self._field(each["fieldRef"]["fieldPath"]).encode()
        elif kind == "serviceAccountToken":
            account = f"{self._base}/serviceaccounts/{self._pod['spec']['serviceAccountName']}"
            request = {"spec": {"expirationSeconds": _TOKEN_SECONDS}}
            token = self._api.call("POST", f"{account}/token", request)["status"]["token"]
            files[source["path"]] = token.encode()
        elif kind in ("secret", "configMap"):
            held = self._data(kind, source)
            files = {it["path"]: held[it["key"]] for it in source.get("items", ())} or held
        return files

    def _data(self, kind: str, source: Json) -> dict[str, bytes]:
        """Return the contents of a Secret or a ConfigMap, by key."""
        name = source.get("secretName") or source["name"]
        try:
            found = self._api.call("GET", f"{self._base}/{kind.lower()}s/{name}")
        except httpx.HTTPStatusError as error:
            if source.get("optional") and error.response.status_code == 404:
                return {}
            raise
        decode = base64.b64decode if kind == "secret" else str.encode
        return {key: decode(text) for key, text in found.get("data", {}).items()}


def expanded(text: str, variables: Mapping[str, str]) -> str:
    """Kubernetes fills in `$(NAME)`, and reads `$$` as one dollar sign."""
    return _REFERENCE.sub(lambda it: "$" if it[1] is None else variables.get(it[1], it[0]), text)
