"""A stand-in for Traefik where it does not run. It ends TLS, and passes all on to Keycloak."""

import ssl
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import httpx
from cryptography import x509

from repot.model.traefik import NEWER_GROUP, OLDER_GROUP
from tools.sandbox.authority import Authority
from tools.sandbox.control_plane import Api, Json
from tools.sandbox.relays import Relays, Target, serving, unverified
from tools.sandbox.settings import Port


class Ingress:
    """Serves the deployed default certificate, or else an untrusted one, as Traefik does."""

    def __init__(self, api: Api, directory: Path, serves: Callable[[str], bool]) -> None:
        """`serves` tells whether a namespace's deployment is behind this one."""
        self._serves = serves
        self._api, self._file = api, directory / "deployed.pem"
        self._untrusted = Authority(directory, "Untrusted").issue(x509.DNSName("localhost"))
        self._context_for = cache(self._load)

    def start(self, keycloak: Target, port: int = Port.INGRESS) -> None:
        listening = serving(self._untrusted)
        listening.sni_callback = self._choose
        # By TLS, since Keycloak builds its URLs from the scheme that it is reached by.
        Relays().open(("127.0.0.1", port), keycloak, unverified(), listening)

    def _choose(self, connection: ssl.SSLSocket | ssl.SSLObject, *_: object) -> None:
        try:
            stores = self._stores()
            store = next(it for it in stores if self._serves(it["metadata"]["namespace"]))
            name = store["spec"]["defaultCertificate"]["secretName"]
            texts = self._api.secret(store["metadata"]["namespace"], name)
            connection.context = self._context_for(f"{texts['tls.key']}\n{texts['tls.crt']}")
        except (httpx.HTTPError, LookupError, StopIteration):
            return

    def _stores(self) -> Iterator[Json]:
        for group in (NEWER_GROUP, OLDER_GROUP):
            with suppress(httpx.HTTPStatusError):  # A cluster may have only one of the groups.
                yield from self._api.call("GET", f"/apis/{group}/v1alpha1/tlsstores")["items"]

    def _load(self, pem: str) -> ssl.SSLContext:
        self._file.write_text(pem)
        return serving(self._file)
