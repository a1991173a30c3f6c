"""What runs on Azure, for a lock file that is made again."""

from typing import Any

from repot.clouds.azure.calls import cluster_path, get
from repot.config import Config


def running_values(config: Config) -> dict[str, Any]:
    live = get(cluster_path(config))
    return {"azure.kubernetes_version": live["properties"]["kubernetesVersion"]} if live else {}
