"""Finds a deployment's resources on OVHcloud."""

from collections.abc import Callable
from operator import itemgetter

import yaml

from repot.clients.discovery import Found, at_most_one
from repot.clients.wait import wait_until_ready
from repot.clouds.ovh.calls import Project
from repot.config import Config
from repot.errors import RepotError
from repot.model.clouds.ovh import CLUSTER, NODE_POOL
from repot.model.properties import Properties


class Search:
    """Finds resources on OVHcloud."""

    def __init__(self, config: Config, provider: Properties) -> None:
        self._project = Project(config)

    def find(self, type_: str, inputs: Properties) -> Found | None:
        if type_ not in FINDERS:
            raise RepotError(f"repot cannot look for a {type_}.")
        return FINDERS[type_](self, inputs)

    def _cluster(self, ours: Properties) -> Found | None:
        name = ours["name"]
        live = _settled(
            lambda: self._project.cluster_named(name, ours["region"]), f"the cluster {name}"
        )
        if live is None:
            return None
        # Though a POST, this changes nothing. Resetting the kubeconfig is another call.
        text = self._project.call("POST", f"/kube/{live['id']}/kubeconfig")["content"]
        try:
            given = yaml.safe_load(text)
            cluster, user = given["clusters"][0]["cluster"], given["users"][0]["user"]
            access = {
                "host": cluster["server"],
                "clusterCaCertificate": cluster["certificate-authority-data"],
                "clientCertificate": user["client-certificate-data"],
                "clientKey": user["client-key-data"],
            }
        except (yaml.YAMLError, LookupError, TypeError):  # The error could quote the key.
            raise RepotError(f"OVHcloud's kubeconfig for {name} has no certificate.") from None
        outputs = {"url": live["url"], "kubeconfig": text, "kubeconfigAttributes": [access]}
        return Found(live["id"], outputs)

    def _pool(self, ours: Properties) -> Found | None:
        what = f"the node pool {ours['name']}"

        def read() -> Properties | None:
            pools = self._project.pools(ours["kubeId"])
            return at_most_one([each for each in pools if each["name"] == ours["name"]], "id", what)

        live = _settled(read, what)
        return Found(live["id"]) if live else None


def _settled(read: Callable[[], Properties | None], what: str) -> Properties | None:
    return wait_until_ready(read, itemgetter("status"), what, ["INSTALLING", "DELETING"], ["ERROR"])


FINDERS = {CLUSTER: Search._cluster, NODE_POOL: Search._pool}
