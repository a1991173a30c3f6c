"""The state store on Azure Blob Storage. It reads the URL and the variables as Pulumi does."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from azure.core.exceptions import AzureError
from azure.identity import DefaultAzureCredential
from azure.storage.blob import BlobProperties, ContainerClient

from repot.errors import RepotError
from repot.state.store import OURS

ROLE = "Storage Blob Data Contributor"
_RETRIES: dict[str, Any] = {
    "retry_total": 3,
    "initial_backoff": 1,
    "increment_base": 2,
    "random_jitter_range": 1,
}


class BlobStore:
    """A `Store` in an Azure Blob Storage container."""

    def __init__(self, url: str, within: str = OURS) -> None:
        parts = urlsplit(url)
        self._url, self._prefix = url, f"{parts.path.strip('/')}/{within}/".lstrip("/")
        try:
            self._container = _container(parts.netloc, dict(parse_qsl(parts.query)))
        except ValueError:  # Its text may quote a key.
            raise RepotError(
                f"The state store {url} cannot be used. Its URL must be azblob://CONTAINER"
                "?storage_account=ACCOUNT, and any AZURE_STORAGE_ variables must be well formed."
            ) from None

    def exists(self) -> bool:
        if not _has_address(urlsplit(self._container.url).hostname):
            return False
        with self._tolerating("ContainerNotFound"):
            self._container.get_container_properties()
            return True
        return False

    def read(self, name: str) -> bytes | None:
        with self._tolerating("BlobNotFound"):
            return self._container.download_blob(self._prefix + name).readall()
        return None

    def write(self, name: str, content: bytes) -> None:
        with self._tolerating():
            self._container.upload_blob(self._prefix + name, content, overwrite=True)

    def create(self, name: str, content: bytes) -> bool:
        with self._tolerating("BlobAlreadyExists"):
            self._container.upload_blob(self._prefix + name, content, overwrite=False)
            return True
        return False

    def delete(self, name: str) -> None:
        with self._tolerating("BlobNotFound"):
            self._container.delete_blob(self._prefix + name)

    def names(self, prefix: str) -> list[str]:
        with self._tolerating():
            found = list(self._container.walk_blobs(self._prefix + prefix))
        names = (each.name for each in found if isinstance(each, BlobProperties))
        return sorted(name.removeprefix(self._prefix) for name in names)

    @contextmanager
    def _tolerating(self, *codes: str) -> Iterator[None]:
        try:
            yield
        except AzureError as error:
            if getattr(error, "error_code", None) in codes:
                return
            is_denied = getattr(error, "status_code", None) == 403
            advice = f" These credentials need the role {ROLE} on it." if is_denied else ""
            raise RepotError(
                f"The state store {self._url} cannot be used: {cause_of(error)}{advice}"
            ) from None


def cause_of(error: AzureError) -> str:
    """Return an error's message without any URL's query, which may be a signature."""
    return str(error.message).strip().partition("\n")[0].partition("?")[0]


def _container(name: str, options: dict[str, str]) -> ContainerClient:
    def setting(option: str, variable: str) -> str:
        return options.get(option) or os.environ.get(f"AZURE_STORAGE_{variable}", "")

    key, signature = setting("", "KEY"), setting("", "SAS_TOKEN")
    if (text := setting("", "CONNECTION_STRING")) and not (key or signature):
        return ContainerClient.from_connection_string(text, name, **_RETRIES)
    if not (account := setting("storage_account", "ACCOUNT")):
        raise ValueError
    domain = setting("domain", "DOMAIN") or "blob.core.windows.net"
    is_emulator = setting("localemu", "IS_LOCAL_EMULATOR").lower() in ("1", "t", "true")
    by_path = is_emulator or domain.startswith(("127.0.0.1", "localhost"))
    place = f"{domain}/{account}" if by_path else f"{account}.{domain}"
    shared = {"account_name": account, "account_key": key} if key else signature
    return ContainerClient(
        f"{setting('protocol', 'PROTOCOL') or 'https'}://{place}",
        name,
        shared or DefaultAzureCredential(),
        **_RETRIES,
    )


def _has_address(host: str | None) -> bool:
    """Return whether a host resolves.

    An account that is yet to be made does not, and any other failure is for the request to show.
    """
    try:
        socket.getaddrinfo(host, None)
    except socket.gaierror as error:
        return error.errno != socket.EAI_NONAME or not _has_name_service()
    return True


def _has_name_service() -> bool:
    """Return whether names resolve at all. Behind a proxy, or offline, none does."""
    try:
        return bool(socket.getaddrinfo("management.azure.com", None))
    except socket.gaierror:
        return False
