"""The checks that reach the platform as a user would."""

import socket
import ssl
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import httpx

from repot.commands.check.failures import CheckFailedError, Doubt
from repot.deployment.deployment import Deployment
from repot.model.keycloak import ADMIN_CLIENT, BASE_PATH, BOT_USER, REALM
from repot.model.upgrades import TRAEFIK

HTTPS_PORT = 443
_CONNECT_SECONDS, _ANSWER_SECONDS = 5, 30
# By a name among the services stack's `urls`, the paths below it that answer with no session.
_HEALTH_PATHS = {
    "jupyterhub": ("hub/api/",),
    "conda_store": ("api/v1/",),
    "argo_workflows": ("",),
    "monitoring": ("api/health",),
}


def ports_are_open(deployment: Deployment) -> None:
    host, address = (deployment.output("ingress", key) for key in ("host", "load_balancer"))
    if cause := deployment.cloud.why_out_of_reach(address):
        raise CheckFailedError(cause)
    ports = other_ports(deployment)
    with ThreadPoolExecutor(len(ports) + 1) as pool:
        https, *others = pool.map(partial(_accepts, address), (HTTPS_PORT, *ports))
    # A load balancer may admit only the proxy that stands in front of it.
    if not (https or _answers_at_all(f"https://{host}:{HTTPS_PORT}/")):
        raise CheckFailedError(
            f"The load balancer at {address} does not accept connections on port {HTTPS_PORT}. "
            "If it is private, run repot from inside its network."
        )
    uses = zip(ports.items(), others, strict=True)
    if closed := [f"{port} ({use})" for (port, use), is_open in uses if not is_open]:
        raise Doubt(f"From here, the load balancer at {address} is closed on {', '.join(closed)}.")


def other_ports(deployment: Deployment) -> dict[int, str]:
    """Return what the platform serves on each port but HTTPS's."""
    ports = {80: "HTTP"}
    if deployment.config.dask_gateway.is_enabled:
        ports[8786] = "Dask"
    if not deployment.software.is_current(TRAEFIK):
        ports |= {8022: "SSH", 9080: "MinIO"}
    return dict(sorted(ports.items()))


def domain_leads_there(deployment: Deployment) -> None:
    host, address = (deployment.output("ingress", key) for key in ("host", "load_balancer"))
    if host == address:
        return
    if not (found := _names_and_addresses(host)):
        raise CheckFailedError(f"{host} does not resolve yet. Its record must lead to {address}.")
    # A load balancer that has a name answers each look-up with only some of its addresses.
    if not found & {address, *_names_and_addresses(address)}:
        raise Doubt(
            f"{host} leads to {', '.join(sorted(found - {host}))}, and not to the load balancer, "
            f"{address}. That is right only if a proxy stands in front."
        )


def bot_signs_in(deployment: Deployment) -> None:
    form = {
        "grant_type": "password",
        "client_id": ADMIN_CLIENT,
        "username": BOT_USER,
        "password": deployment.output("identity", "bot_password"),
    }
    _ask(deployment, "Keycloak", _realm(deployment, "master/protocol/openid-connect/token"), form)


def realm_answers(deployment: Deployment) -> None:
    _ask(deployment, "Keycloak", _realm(deployment, REALM))


def services_answer(deployment: Deployment) -> None:
    urls = deployment.output("services", "urls")  # A service that is off has none.
    for name, url in urls.items():
        for path in _HEALTH_PATHS.get(name, ()):
            _ask(deployment, "The platform", url + path)
    if deployment.config.dask_gateway.is_enabled:
        _ask(deployment, "The platform", urls["jupyterhub"] + "gateway/api/version")


def _realm(deployment: Deployment, path: str) -> str:
    return f"{deployment.output('identity', 'url')}{BASE_PATH}/realms/{path}"


def _accepts(address: str, port: int) -> bool:
    try:
        socket.create_connection((address, port), _CONNECT_SECONDS).close()
    except OSError:
        return False
    return True


def _answers_at_all(url: str) -> bool:
    """Return whether anything answers at a URL.

    It sends nothing, and later checks verify the certificate.
    """
    try:
        httpx.head(url, verify=False, timeout=_CONNECT_SECONDS)
    except httpx.HTTPError:
        return False
    return True


def _names_and_addresses(host: str) -> set[str]:
    """Return a host's addresses, and every name in its chain of CNAME records."""
    try:
        canonical, aliases, addresses = socket.gethostbyname_ex(host)
    except OSError:
        return set()
    return {canonical, *aliases, *addresses}


def _ask(deployment: Deployment, who: str, url: str, form: dict[str, str] | None = None) -> None:
    trust = deployment.ssl_context()
    try:
        response = httpx.request(
            "POST" if form else "GET", url, data=form, verify=trust, timeout=_ANSWER_SECONDS
        )
    except httpx.HTTPError as error:
        raise CheckFailedError(
            f"{who} cannot be reached at {url}: {error}. {_remedy(deployment, error)}"
        ) from None
    if not response.is_success:
        raise CheckFailedError(f"{url} answered {response.status_code}.")


def _remedy(deployment: Deployment, error: BaseException | None) -> str:
    while error and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    if error is None:
        address = deployment.output("ingress", "load_balancer")
        return f"`domain` must lead to the load balancer, {address}. Once it does, deploy again."
    if deployment.config.certificate.type == "self-signed":
        return (
            "Something other than the platform answers there. If a proxy of yours ends TLS, give "
            "its authority in `certificate.ca_bundle`."
        )
    if deployment.config.certificate.type == "lets-encrypt":
        return "Traefik's log says why Let's Encrypt has not issued a certificate yet."
    return "Renew the certificate, or give its authority in `certificate.ca_bundle`."
