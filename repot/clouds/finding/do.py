"""What runs on DigitalOcean, for the keys that a config leaves to it."""

from typing import Any

from repot.clouds.do.calls import cluster_named
from repot.config import Config
from repot.model.digital_ocean import VERSION_KEY


def running_values(config: Config) -> dict[str, Any]:
    live = cluster_named(config.deployment_name)
    return {VERSION_KEY: live["version"]} if live else {}
