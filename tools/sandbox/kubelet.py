"""A stand-in for the kubelet. It runs no containers, and reports what deployment tools wait for."""

import hashlib
import itertools
import logging
import re
from collections.abc import Callable
from datetime import UTC, datetime

from tools.sandbox.control_plane import Api, Json
from tools.sandbox.node import path_of
from tools.sandbox.servers import in_background
from tools.toolchain import ToolError

WITHDRAWN_TAG = "withdrawn"  # No image with it can be pulled.

log = logging.getLogger(__name__)


class Runtime:
    """Where a pod's containers run. In this one, none does."""

    def start(self, pod: Json, address: str) -> None:
        """Returns once the pod is ready."""

    def run_job(self, pod: Json) -> dict[str, int]:
        """The exit status of each container that it has run, by name."""
        return {}

    def stop(self, uid: str) -> None:
        """End a pod's processes. It may be started again."""

    def delete(self, uid: str) -> None:
        """End a pod's processes, and any that it is about to start."""


class Kubelet:
    """`act` does whatever the sandbox imitates of a pod's work, and returns its exit status."""

    def __init__(
        self, api: Api, act: Callable[[Json], int], runtime: Runtime | None = None
    ) -> None:
        self._api, self._act, self._runtime = api, act, runtime or Runtime()
        self._started: set[str] = set()
        self._numbers = itertools.count()

    def sync(self, pod: Json) -> None:
        metadata = pod["metadata"]
        if "deletionTimestamp" in metadata:
            self._runtime.delete(metadata["uid"])
            if metadata.get("deletionGracePeriodSeconds"):
                options = {"gracePeriodSeconds": 0, "preconditions": {"uid": metadata["uid"]}}
                self._api.call("DELETE", path_of("pods", pod), options)
        elif pod["spec"].get("nodeName") and metadata["uid"] not in self._started:
            self._started.add(metadata["uid"])
            in_background(self._run, pod)

    def _run(self, pod: Json) -> None:
        uid = pod["metadata"]["uid"]
        try:
            # The UID keeps this from landing on a StatefulSet's next pod of the same name.
            change = {"metadata": {"uid": uid}, "status": _unpulled(pod) or self._start(pod)}
            self._api.call("PATCH", f"{path_of('pods', pod)}/status", change)
        except Exception as error:  # Whatever it was, the next sync tries again.
            log.warning("pod %s stays Pending: %s", pod["metadata"]["name"], _described(error))
            self._runtime.stop(uid)
            self._started.discard(uid)

    def _start(self, pod: Json) -> Json:
        if ended := (self._runtime.run_job(pod) if is_job(pod) else {}):
            return pod_status(pod, max(ended.values()), next(self._numbers)) | _ended(pod, ended)
        status = pod_status(pod, self._act(pod), next(self._numbers))
        self._runtime.start(pod, status["podIP"])
        return status


def _described(error: Exception) -> str:
    return str(error) if isinstance(error, ToolError) else repr(error)


def _unpulled(pod: Json) -> Json | None:
    state = {"waiting": {"reason": "ErrImagePull", "message": "manifest unknown"}}
    failing = [
        {"name": each["name"], "image": each["image"], "ready": False, "state": state}
        for each in pod["spec"]["containers"]
        if each["image"].endswith(f":{WITHDRAWN_TAG}")
    ]
    return {"phase": "Pending", "containerStatuses": failing} if failing else None


def _ended(pod: Json, statuses: dict[str, int]) -> Json:
    def of(container: Json) -> Json:
        state: Json = {"waiting": {"reason": "PodInitializing"}}
        if (status := statuses.get(container["name"])) is not None:
            state = {
                "terminated": {"exitCode": status, "reason": "Error" if status else "Completed"}
            }
        return {
            "name": container["name"],
            "image": container["image"],
            "ready": False,
            "state": state,
        }

    kinds = {"initContainerStatuses": "initContainers", "containerStatuses": "containers"}
    return {key: list(map(of, pod["spec"].get(kind, ()))) for key, kind in kinds.items()}


def _pulled(image: str) -> Json:
    """Return an image's fields in a container's status. The digest is made up from its name."""
    digest = hashlib.sha256(image.encode()).hexdigest()
    return {"image": image, "imageID": f"{re.split('[:@]', image)[0]}@sha256:{digest}"}


def is_job(pod: Json) -> bool:
    return any(owner["kind"] == "Job" for owner in pod["metadata"].get("ownerReferences", []))


def pod_status(pod: Json, exit_status: int, number: int) -> Json:
    """Ready; or for a Job's pod, finished with this exit status."""
    now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    running = not is_job(pod)
    state: Json
    if running:
        phase, state = "Running", {"running": {"startedAt": now}}
    else:
        phase, reason = ("Failed", "Error") if exit_status else ("Succeeded", "Completed")
        state = {"terminated": {"exitCode": exit_status, "reason": reason, "finishedAt": now}}
    high, low = divmod(number, 250)
    address = f"10.244.{high % 250}.{low + 1}"
    conditions = {
        "PodScheduled": True,
        "Initialized": True,
        "ContainersReady": running,
        "Ready": running,
    }
    return {
        "phase": phase,
        "startTime": now,
        "podIP": address,
        "podIPs": [{"ip": address}],
        "conditions": [
            {"type": kind, "status": str(holds), "lastTransitionTime": now}
            for kind, holds in conditions.items()
        ],
        "containerStatuses": [
            {"name": c["name"], **_pulled(c["image"]), "ready": running, "state": state}
            for c in pod["spec"]["containers"]
        ],
    }
