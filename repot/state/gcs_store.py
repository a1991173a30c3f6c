"""The state store on Google Cloud Storage."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import urlsplit

from google.api_core.exceptions import NotFound, PreconditionFailed

from repot.state.gcs_calls import explained, storage_client
from repot.state.store import OURS


class GcsStore:
    """A `Store` in a Google Cloud Storage bucket."""

    def __init__(self, url: str, within: str = OURS) -> None:
        parts = urlsplit(url)
        self._subject = f"the state store gs://{parts.netloc}{parts.path}"
        self._bucket = storage_client().bucket(parts.netloc)
        self._prefix = f"{parts.path.strip('/')}/{within}/".lstrip("/")

    def exists(self) -> bool:
        # A listing, since the right to use objects does not include reading the bucket's settings.
        with self._tolerating(NotFound):
            list(self._bucket.list_blobs(prefix=self._prefix, max_results=1))
            return True
        return False

    def read(self, name: str) -> bytes | None:
        with self._tolerating(NotFound):
            return bytes(self._blob(name).download_as_bytes())
        return None

    def write(self, name: str, content: bytes) -> None:
        with self._tolerating():
            self._blob(name).upload_from_string(content)

    def create(self, name: str, content: bytes) -> bool:
        with self._tolerating(PreconditionFailed):
            self._blob(name).upload_from_string(content, if_generation_match=0)
            return True
        return False

    def delete(self, name: str) -> None:
        with self._tolerating(NotFound):
            self._blob(name).delete()

    def names(self, prefix: str) -> list[str]:
        with self._tolerating():
            found = list(self._bucket.list_blobs(prefix=self._prefix + prefix, delimiter="/"))
        return sorted(each.name.removeprefix(self._prefix) for each in found)

    def _blob(self, name: str) -> Any:
        return self._bucket.blob(self._prefix + name)

    @contextmanager
    def _tolerating(self, *errors: type[Exception]) -> Iterator[None]:
        with explained(self._subject), suppress(*errors):
            yield
