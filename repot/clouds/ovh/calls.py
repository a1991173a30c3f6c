"""Calls to OVHcloud, with failures put in an operator's words."""

import configparser
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

import ovh
from oauthlib.oauth2 import OAuth2Error
from ovh import exceptions

from repot.clients.discovery import at_most_one
from repot.config import Config
from repot.config.ovh import Ovh
from repot.errors import RepotError
from repot.model.properties import Properties

_SIGN_IN = (
    "Set OVH_ENDPOINT (ovh-eu, ovh-ca or ovh-us), with OVH_CLIENT_ID and OVH_CLIENT_SECRET, or "
    "with OVH_APPLICATION_KEY, OVH_APPLICATION_SECRET and OVH_CONSUMER_KEY. Or put the same in "
    "~/.ovh.conf."
)
# The SDK's own words for these can quote a key, or a line of its file.
_BAD_CREDENTIALS = (
    configparser.Error,
    OAuth2Error,
    exceptions.InvalidConfiguration,
    exceptions.InvalidCredential,
    exceptions.InvalidKey,
    exceptions.InvalidRegion,
    exceptions.NotCredential,
    exceptions.OAuth2FailureError,
)


def ovh_settings(config: Config) -> Ovh:
    assert config.ovh is not None
    return config.ovh


class Project:
    """A client of the config's Public Cloud project, to which all paths are relative."""

    def __init__(self, config: Config) -> None:
        self._root = f"/cloud/project/{ovh_settings(config).project}"
        with _explained("the call"):
            self._api = ovh.Client(timeout=30)

    def call(self, method: str, path: str, missing_ok: bool = False) -> Any:
        with _explained(f"{method} {self._root}{path}"):
            try:
                return self._api.call(method, self._root + path)
            except exceptions.ResourceNotFoundError:
                if missing_ok:
                    return None
                raise

    def clusters(self) -> list[Properties]:
        ids = self.call("GET", "/kube")
        found = (self.call("GET", f"/kube/{each}", missing_ok=True) for each in ids)
        return [each for each in found if each and each["status"] not in ("DELETING", "DELETED")]

    def cluster_named(self, name: str, region: str) -> Properties | None:
        found = [it for it in self.clusters() if (it["name"], it["region"]) == (name, region)]
        return at_most_one(found, "id", f"the cluster {name}")

    def pools(self, cluster_id: str) -> list[Properties]:
        return list(self.call("GET", f"/kube/{cluster_id}/nodepool", missing_ok=True) or ())


def short_name(cluster: Properties) -> str:
    """Return the first label of a cluster's address.

    Its volumes and load balancers have that in their names.
    """
    url = str(cluster.get("url") or "")
    return (urlsplit(url).hostname or url).partition(".")[0]


@contextmanager
def _explained(what: str) -> Iterator[None]:
    try:
        yield
    except _BAD_CREDENTIALS as error:
        raise RepotError(
            f"OVHcloud's credentials are missing or not accepted ({type(error).__name__}). "
            f"{_SIGN_IN}"
        ) from None
    except exceptions.APIError as error:
        if error.response is None:
            raise RepotError(f"OVHcloud cannot be reached ({type(error).__name__}).") from None
        raise RepotError(
            f"OVHcloud refused {what} ({error.response.status_code}). Check `ovh.project`, and "
            "that the credentials have this right."
        ) from None
