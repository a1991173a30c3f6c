"""Signs in to Google Cloud, and puts its failures in an operator's words."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import google.auth
import requests
from google.api_core import exceptions
from google.auth import exceptions as sign_in

from repot.errors import RepotError

_SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]
_SIGN_IN = (
    "Run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS to the "
    "file of a key or of workload identity federation."
)


def credentials() -> Any:
    """Return the application default credentials, which Pulumi and the kubeconfig use too."""
    # It warns that they name no project, though the config does.
    logging.getLogger("google.auth._default").setLevel(logging.ERROR)
    try:
        return google.auth.default(scopes=_SCOPES)[0]
    except sign_in.GoogleAuthError:  # Its words may quote the file.
        message = f"No usable Google Cloud credentials were found. {_SIGN_IN}"
        if "GOOGLE_CREDENTIALS" in os.environ:
            message += " Nebari's GOOGLE_CREDENTIALS is not enough: it signs in to no cluster."
        raise RepotError(message) from None


def storage_client(project: str | None = None) -> Any:
    from google.cloud.storage import Client

    return Client(project=project, credentials=credentials())


@contextmanager
def explained(subject: str) -> Iterator[None]:
    try:
        yield
    except (sign_in.RefreshError, exceptions.Unauthorized):
        raise RepotError(f"Google Cloud does not accept the credentials. {_SIGN_IN}") from None
    except exceptions.GoogleAPICallError as error:
        raise RepotError(
            f"Google Cloud refused a call on {subject} ({error.code}). {error.message}"
        ) from None
    except (sign_in.GoogleAuthError, exceptions.GoogleAPIError, requests.RequestException) as error:
        raise RepotError(
            f"Google Cloud cannot be reached for {subject} ({type(error).__name__})."
        ) from None
