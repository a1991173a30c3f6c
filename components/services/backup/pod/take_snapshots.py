"""Snapshot each disk of this namespace, and then delete its oldest snapshots.

Arguments: the CSI driver, how many snapshots of a disk stay, and the prefix of claims to leave out.
"""

from __future__ import annotations

import json
import os
import ssl
import sys
import time
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
VERSION = "snapshot.storage.k8s.io/v1"
CLASS = "repot-retained"
VOLUME_LABEL = "repot/volume"
PATIENCE_SECONDS = 6 * 3600
# Cinder refuses to snapshot an attached disk unless it is forced.
PARAMETERS = {"cinder.csi.openstack.org": {"force-create": "true"}}


def call(method: str, path: str, body: Any = None) -> Any:
    """Call the API server. Creating an object that exists already does nothing."""
    server = "https://{KUBERNETES_SERVICE_HOST}:{KUBERNETES_SERVICE_PORT}".format(**os.environ)
    headers = {
        "Authorization": "Bearer " + (ACCOUNT / "token").read_text(),
        "Content-Type": "application/merge-patch+json" if method == "PATCH" else "application/json",
    }
    request = Request(server + path, body and json.dumps(body).encode(), headers, method=method)
    trust = ssl.create_default_context(cafile=ACCOUNT / "ca.crt")
    try:
        with urlopen(request, context=trust, timeout=60) as answer:
            return json.load(answer)
    except HTTPError as error:
        if (method, error.code) != ("POST", 409):
            sys.exit(f"{method} {path} failed: {error.read().decode()}")


def create(collection: str, kind: str, **fields: Any) -> None:
    call("POST", collection, {"apiVersion": VERSION, "kind": kind, **fields})


def disks(namespace: str, driver: str, left_out: str) -> dict[str, str]:
    """Return the claim of each volume that the driver can snapshot."""
    found = {}
    for volume in call("GET", "/api/v1/persistentvolumes")["items"]:
        claim = volume["spec"].get("claimRef", {})
        is_ours = claim.get("namespace") == namespace and not claim["name"].startswith(left_out)
        is_bound = volume["status"]["phase"] == "Bound"
        if is_ours and is_bound and volume["spec"].get("csi", {}).get("driver") == driver:
            found[volume["metadata"]["name"]] = claim["name"]
    return found


def is_ready(snapshot: Any) -> bool:
    return bool(snapshot.get("status", {}).get("readyToUse"))


def prune(collection: str, snapshots: list[Any], kept: int) -> None:
    """Of one volume's snapshots, delete all that are older than the last few good ones."""
    good = sorted(each["metadata"]["name"] for each in snapshots if is_ready(each))
    for snapshot in snapshots:
        name = snapshot["metadata"]["name"]
        if len(good) < kept or name >= good[-kept]:
            continue
        if content := snapshot.get("status", {}).get("boundVolumeSnapshotContentName"):
            change = {"spec": {"deletionPolicy": "Delete"}}
            call("PATCH", f"/apis/{VERSION}/volumesnapshotcontents/{content}", change)
        call("DELETE", f"{collection}/{name}")
        print("Deleted", name)


def main(driver: str, kept: str, left_out: str) -> None:
    namespace = (ACCOUNT / "namespace").read_text()
    collection = f"/apis/{VERSION}/namespaces/{namespace}/volumesnapshots"
    # With `Retain`, the cloud's snapshots outlast even the deletion of this namespace.
    create(
        f"/apis/{VERSION}/volumesnapshotclasses",
        "VolumeSnapshotClass",
        metadata={"name": CLASS},
        driver=driver,
        deletionPolicy="Retain",
        parameters=PARAMETERS.get(driver, {}),
    )
    today, waiting = time.strftime("%Y-%m-%d", time.gmtime()), {}
    for volume, claim in disks(namespace, driver, left_out).items():
        waiting[volume] = f"{claim}-{today}"
        # They are grouped by volume, so those of a new, empty disk never displace a lost one's.
        metadata = {"name": waiting[volume], "labels": {VOLUME_LABEL: volume}}
        spec = {"volumeSnapshotClassName": CLASS, "source": {"persistentVolumeClaimName": claim}}
        create(collection, "VolumeSnapshot", metadata=metadata, spec=spec)
    deadline = time.monotonic() + PATIENCE_SECONDS
    while waiting:
        for volume, name in list(waiting.items()):
            own = call("GET", f"{collection}?labelSelector={VOLUME_LABEL}%3D{volume}")["items"]
            if any(is_ready(each) and each["metadata"]["name"] == name for each in own):
                print("Took", waiting.pop(volume))
                prune(collection, own, int(kept))
        if waiting and time.monotonic() > deadline:
            sys.exit(f"These snapshots are still not ready: {', '.join(waiting.values())}.")
        time.sleep(5 if waiting else 0)


if __name__ == "__main__":
    main(*sys.argv[1:])
