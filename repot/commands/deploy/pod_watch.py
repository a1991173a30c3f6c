"""Says why an update waits. Pulumi and Helm would wait for minutes, and name no cause."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from repot.clients.kubernetes.cluster import Cluster
from repot.clients.kubernetes.pods import Trouble, platform_pods, troubles
from repot.deployment.deployment import Deployment
from repot.errors import EngineError, RepotError

LOOK_EVERY_SECONDS = 5.0
LOOKS_BEFORE_GIVING_UP = 3
_MOST_NAMED = 5


@contextmanager
def watching_pods(deployment: Deployment, stage: str) -> Iterator[None]:
    """Watch the pods during an update, so that its failure names those that were stuck."""
    watch = _Watch(deployment, stage)
    if stage != "cluster":  # Until that is applied, the kubeconfig may be another cluster's.
        threading.Thread(target=watch.run, daemon=True).start()
    try:
        yield
    except EngineError as error:
        causes = [deployment.backend.redact(each.message) for each in watch.latest[:_MOST_NAMED]]
        ending = ["It was stopped early, since waiting could not help."] if watch.gave_up else []
        raise EngineError("\n".join([str(error), *causes, *ending])) from None
    finally:
        watch.done.set()


class _Watch:
    def __init__(self, deployment: Deployment, stage: str) -> None:
        self._deployment, self._stage = deployment, stage
        self._namespace = deployment.config.namespace
        self._seen: Counter[Trouble] = Counter()
        self._hopeless: Counter[str] = Counter()  # By pod, whose reason alternates.
        self.latest: list[Trouble] = []
        self.gave_up = False
        self.done = threading.Event()

    def run(self) -> None:
        cluster: Cluster | None = None
        earlier: set[str] | None = None
        while not self.done.is_set():
            with suppress(RepotError):  # The engine reports a cluster that is out of reach.
                cluster = cluster or self._deployment.cluster()
                if earlier is None:
                    earlier = {it.metadata.name for it in platform_pods(cluster, self._namespace)}
                self._note(troubles(cluster, self._namespace), earlier)
            self.done.wait(LOOK_EVERY_SECONDS)

    def _note(self, found: list[Trouble], earlier: set[str]) -> None:
        """Report new troubles.

        A pod that was broken before is left out, since this update may be its repair.
        """
        self.latest = sorted(found, key=lambda each: not each.is_hopeless)
        new = [each for each in found if each.pod not in earlier and not self.done.is_set()]
        self._seen.update(new)
        self._hopeless.update({each.pod for each in new if each.is_hopeless})
        for each in new:
            # Most pods wait for a node or a volume for a moment, which is no news.
            if self._seen[each] == (1 if each.is_hopeless else 2):
                text = self._deployment.backend.redact(each.message)
                self._deployment.say("warning" if each.is_hopeless else "notice", self._stage, text)
        if not self.gave_up and max(self._hopeless.values(), default=0) >= LOOKS_BEFORE_GIVING_UP:
            self.gave_up = True
            self._deployment.backend.stack(self._stage).cancel()
