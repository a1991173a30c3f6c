"""Finds the kind cluster behind a command."""

from repot.clients.discovery import Found
from repot.clouds.local import kind
from repot.config import Config
from repot.model.properties import Properties, secret


class Search:
    """Finds the kind cluster."""

    def __init__(self, config: Config, provider: Properties) -> None:
        kind.require_engine()

    def find(self, type_: str, inputs: Properties) -> Found | None:
        return FINDERS[type_](inputs)


def _cluster(ours: Properties) -> Found | None:
    cluster = ours["environment"]["CLUSTER"]
    if not kind.exists(cluster):
        return None
    return Found(cluster, {"stdout": secret(kind.describe(cluster)), "stderr": ""})


FINDERS = {"command:local:Command": _cluster}
