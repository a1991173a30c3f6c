"""Keeps the builds' logs, lock files and archives in a folder, and serves them by signed links.

conda-store serves the whole folder of any `LocalStorage` with no check of who asks, so the class
here must never derive from that one.
"""

import errno
import hashlib
import hmac
import io
import os
import shutil
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote, urlencode

from conda_store_server.storage import Storage
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from traitlets import Integer, Unicode

from .traits import URL_PREFIX

# The worker writes as root, and the server reads as this group. Users' pods have another.
READERS_GROUP = 1000

_FILES = f"{URL_PREFIX}/api/files"
# By the first part of a key. Every other file is sent as a download.
_TEXT_TYPES = {"logs": "text/plain", "yaml": "text/plain", "lockfile": "application/json"}
# Users decide what is in these files, and the hub and Keycloak have the same origin.
_HEADERS = {
    "Cache-Control": "private, no-store",
    "Content-Security-Policy": "sandbox",
    "X-Content-Type-Options": "nosniff",
}
_READ_ATTEMPTS = 5


class FolderStorage(Storage):  # type: ignore[misc]
    """A folder that the worker writes and the server reads."""

    folder = Unicode(help="The folder that holds the files.", config=True)
    secret = Unicode(help="The secret from which the links' signing key is derived.", config=True)
    link_seconds = Integer(3600, help="How long a link is valid.", config=True)

    def fset(
        self, db: Any, build_id: int, key: str, filename: str, content_type: str, artifact_type: Any
    ) -> None:
        with Path(filename).open("rb") as content:
            self._write(key, content)
        super().fset(db, build_id, key, filename, artifact_type)

    def set(
        self, db: Any, build_id: int, key: str, value: bytes, content_type: str, artifact_type: Any
    ) -> None:
        self._write(key, io.BytesIO(value))
        super().set(db, build_id, key, value, artifact_type)

    def get(self, key: str) -> bytes:
        # The worker replaces a log for each new line, which NFS reports to a reader as an error.
        for _ in range(_READ_ATTEMPTS - 1):
            try:
                return self.path_of(key).read_bytes()
            except OSError as error:
                if error.errno != errno.ESTALE:
                    raise
        return self.path_of(key).read_bytes()

    def get_url(self, key: str) -> str:
        """Return a link to one file. It has no host, so it also works within the cluster."""
        expires = int(time.time()) + self.link_seconds
        query = urlencode({"expires": expires, "signature": self._signature(key, expires)})
        return f"{_FILES}/{quote(key)}?{query}"

    def delete(self, db: Any, build_id: int, key: str) -> None:
        # The oldest builds record their lock file under an empty key, and have no such file.
        with suppress(FileNotFoundError):
            self.path_of(key).unlink()
        super().delete(db, build_id, key)

    def admits(self, key: str, expires: int, signature: str) -> bool:
        """Return whether these are the parts of a link from `get_url` that is still valid."""
        expected = self._signature(key, expires)
        return hmac.compare_digest(expected.encode(), signature.encode()) and time.time() < expires

    def path_of(self, key: str) -> Path:
        """Return the file that has this key. No key leads out of the folder."""
        parts = key.split("/")
        if any(part in ("", ".", "..") for part in parts):
            raise FileNotFoundError(errno.ENOENT, "No file can have this key", key)
        return Path(self.folder, *parts)

    def _signature(self, key: str, expires: int) -> str:
        if not self.secret:
            raise ValueError("FolderStorage.secret is empty, so anyone could sign a link.")
        signing_key = hmac.digest(self.secret.encode(), b"links to files", hashlib.sha256)
        return hmac.digest(signing_key, f"{expires}:{key}".encode(), hashlib.sha256).hex()

    def _write(self, key: str, content: IO[bytes]) -> None:
        """Replace a file at once, so that the server never sends half of one."""
        path = self.path_of(key)
        for parent in reversed(Path(key).parents):
            close_folder(Path(self.folder, parent))
        descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=".draft-")
        try:
            with os.fdopen(descriptor, "wb") as written:
                shutil.copyfileobj(content, written)
            _close(Path(draft), 0o640)
            Path(draft).replace(path)
        finally:
            Path(draft).unlink(missing_ok=True)


def close_folder(folder: Path) -> None:
    """Make a folder if it is missing, and close it to all but the worker and the server."""
    folder.mkdir(mode=0o750, exist_ok=True)
    _close(folder, 0o750)


def _close(path: Path, mode: int) -> None:
    path.chmod(mode)
    try:
        os.chown(path, os.geteuid(), READERS_GROUP)
    except OSError as error:
        if error.errno != errno.EINVAL:  # A user namespace may have only the one group.
            raise


def download(request: Request, key: str, expires: int = 0, signature: str = "") -> Response:
    """Send the file of a signed link. conda-store gives one only to those who may see the build."""
    storage = request.state.conda_store.storage
    if not (isinstance(storage, FolderStorage) and storage.admits(key, expires, signature)):
        raise HTTPException(403, "This link is not valid any more. Ask conda-store for a new one.")
    with suppress(FileNotFoundError):
        if text_type := _TEXT_TYPES.get(key.partition("/")[0]):
            return Response(storage.get(key), media_type=text_type, headers=_HEADERS)
        path = storage.path_of(key)
        return FileResponse(
            path,
            media_type="application/octet-stream",
            filename=path.name,
            stat_result=path.stat(),
            headers=_HEADERS,
        )
    raise HTTPException(404, "The build has no such file.")


DOWNLOAD_ROUTE = (f"{_FILES}/{{key:path}}", "get", download)
