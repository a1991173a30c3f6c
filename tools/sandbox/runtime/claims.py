"""The folders that hold each claim's files."""

import threading
from pathlib import Path

from tools.sandbox.control_plane import Api, Json


class Claims:
    """Keeps a claim's files in `<UID>`, so that they go with it. `<name>` is a link to that."""

    def __init__(self, api: Api, directory: Path) -> None:
        self._api, self._directory, self._lock = api, directory, threading.RLock()
        directory.mkdir(parents=True)

    def folder(self, namespace: str, name: str) -> Path:
        claim = self._api.call(
            "GET", f"/api/v1/namespaces/{namespace}/persistentvolumeclaims/{name}"
        )
        folder: Path = self._directory / claim["metadata"]["uid"]
        with self._lock:
            if not folder.exists():
                if disk := self._exported_claim(claim):
                    folder.symlink_to(self.folder(namespace, disk))
                else:
                    folder.mkdir()
            link = self._directory / name
            if link.resolve() != folder.resolve():
                link.unlink(missing_ok=True)
                link.symlink_to(folder)
        return folder

    def _exported_claim(self, claim: Json) -> str | None:
        """Return the claim of the NFS server in the cluster whose share this is, if it is one."""
        namespace = claim["metadata"]["namespace"]
        volume = self._api.call("GET", f"/api/v1/persistentvolumes/{claim['spec']['volumeName']}")
        if "nfs" not in volume["spec"]:
            return None
        services = self._api.call("GET", f"/api/v1/namespaces/{namespace}/services")["items"]
        address = volume["spec"]["nfs"]["server"]
        selectors = [
            it["spec"]["selector"] for it in services if it["spec"]["clusterIP"] == address
        ]
        listed = self._api.call("GET", f"/apis/apps/v1/namespaces/{namespace}/deployments")
        for deployment in listed["items"]:
            if deployment["spec"]["selector"]["matchLabels"] in selectors:
                volumes = deployment["spec"]["template"]["spec"]["volumes"]
                sources = (each.get("persistentVolumeClaim") for each in volumes)
                return str(next(filter(None, sources))["claimName"])
        return None
