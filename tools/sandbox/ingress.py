"""A stand-in for Traefik where it does not run. It ends TLS, and passes all on to Keycloak."""

import ssl
from collections.abc import Callable
from functools import cache
from pathlib import Path

import httpx
from cryptography import x509

from tools.sandbox.authority import Authority
from tools.sandbox.control_plane import Api
from tools.sandbox.relays import Relays, unverified
from tools.sandbox.settings import Port

_STORES = "/apis/traefik.containo.us/v1alpha1/tlsstores"


class Ingress:
    """Serves the deployed default certificate, or else an untrusted one, as Traefik does."""

    def __init__(self, api: Api, directory: Path, serves: Callable[[str], bool]) -> None:
        """`serves` tells whether a namespace's deployment is behind this one."""
        self._serves = serves
        self._api, self._file = api, directory / "deployed.pem"
        self._untrusted = Authority(directory, "Untrusted").issue(x509.DNSName("localhost"))
        self._context_for = cache(self._load)

    def start(self, port: int = Port.INGRESS, keycloak_port: int = Port.KEYCLOAK_HTTPS) -> None:
        listening = _server_context(self._untrusted)
        listening.sni_callback = self._choose
        keycloak = ("127.0.0.1", keycloak_port)
        # By TLS, since Keycloak builds its URLs from the scheme that it is reached by.
        Relays().open(("127.0.0.1", port), lambda: keycloak, unverified(), listening)

    def _choose(self, connection: ssl.SSLSocket | ssl.SSLObject, *_: object) -> None:
        try:
            stores = self._api.call("GET", _STORES)["items"]
            store = next(it for it in stores if self._serves(it["metadata"]["namespace"]))
            name = store["spec"]["defaultCertificate"]["secretName"]
            texts = self._api.secret(store["metadata"]["namespace"], name)
            connection.context = self._context_for(f"{texts['tls.key']}\n{texts['tls.crt']}")
        except (httpx.HTTPError, LookupError, StopIteration):
            return

    def _load(self, pem: str) -> ssl.SSLContext:
        self._file.write_text(pem)
        return _server_context(self._file)


def _server_context(chain: Path) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(chain)
    return context
