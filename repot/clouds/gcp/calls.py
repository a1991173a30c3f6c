"""Calls to a project's APIs. Compute Engine's own client would take seconds to load."""

from typing import Any

from google.api_core import exceptions, retry
from google.auth.transport.requests import AuthorizedSession

from repot.config import Config
from repot.config.gcp import GoogleCloudPlatform
from repot.model.properties import Properties
from repot.state.gcs_calls import credentials, explained

COMPUTE = "https://compute.googleapis.com/compute/v1"
CONTAINER = "https://container.googleapis.com/v1"
_PATIENT = retry.Retry(timeout=30)


def gcp_settings(config: Config) -> GoogleCloudPlatform:
    assert config.google_cloud_platform is not None
    return config.google_cloud_platform


class Api:
    """A client of one project's Google Cloud APIs."""

    def __init__(self, config: Config) -> None:
        settings = gcp_settings(config)
        self.project = f"projects/{settings.project}"
        self.location = f"{self.project}/locations/{settings.region}"
        self.region = f"{self.project}/regions/{settings.region}"
        self.cluster_path = f"{self.location}/clusters/{config.deployment_name}"
        self._session: Any = AuthorizedSession(credentials())  # type: ignore[no-untyped-call]

    def call(self, method: str, url: str, **options: Any) -> Properties:
        with explained(_subject(url)):
            return self._send(method, url, **options)

    def find(self, url: str, method: str = "GET", if_forbidden: Any = None) -> Properties | None:
        """Return a resource, or None if it is not there.

        A refusal raises, unless `if_forbidden` stands in for it.
        """
        with explained(_subject(url)):
            try:
                return self._send(method, url)
            except exceptions.NotFound:
                return None
            except exceptions.Forbidden:
                if if_forbidden is None:
                    raise
                return dict(if_forbidden)

    def pages(self, url: str) -> list[Properties]:
        found = [self.call("GET", url)]
        while token := found[-1].get("nextPageToken"):
            found.append(self.call("GET", url, params={"pageToken": token}))
        return found

    def items(self, path: str) -> list[Properties]:
        """Return every item of a Compute Engine collection."""
        return [each for page in self.pages(f"{COMPUTE}/{path}") for each in page.get("items", ())]

    def cluster(self) -> Properties | None:
        return self.find(f"{CONTAINER}/{self.cluster_path}")

    def _send(self, method: str, url: str, **options: Any) -> Properties:
        def once() -> Properties:
            response = self._session.request(method, url, timeout=30, **options)
            if not response.ok:
                raise exceptions.from_http_response(response)  # type: ignore[no-untyped-call]
            return dict(response.json())

        return dict(_PATIENT(once)())


def _subject(url: str) -> str:
    return url[url.find("projects/") :]
