"""Says at once that an image cannot be pulled. Helm would wait for minutes, and name no cause."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from repot.errors import RepotError
from repot.operations.deployment import Deployment

LOOK_EVERY_SECONDS = 5.0


@contextmanager
def watching_pulls(deployment: Deployment, stage: str) -> Iterator[None]:
    done = threading.Event()
    if stage != "cluster":  # Until that is applied, the kubeconfig may be another cluster's.
        threading.Thread(target=_watch, args=(deployment, stage, done), daemon=True).start()
    try:
        yield
    finally:
        done.set()


def _watch(deployment: Deployment, stage: str, done: threading.Event) -> None:
    cluster, reported = None, set[str]()
    while not done.wait(LOOK_EVERY_SECONDS):
        with suppress(RepotError):  # The engine reports a cluster that is out of reach.
            cluster = cluster or deployment.cluster()
            for image, cause in cluster.pull_errors(deployment.config.namespace).items():
                if image not in reported and not done.is_set():
                    reported.add(image)
                    deployment.say("warning", stage, deployment.backend.redact(cause))
