"""Stops a plan under which the platform's own pods could not verify its certificate."""

import ipaddress
import ssl
import warnings
from base64 import b64decode
from pathlib import Path

import certifi
import httpx
from cryptography import x509
from cryptography.x509 import verification

from repot.config.trust import has_public_issuer, is_verified_in_pods
from repot.deployment.deployment import Deployment
from repot.errors import RepotError
from repot.model.properties import reveal

_SECONDS = 10


def require_verifiable_certificate(deployment: Deployment) -> None:
    """Raise if the operator's own certificate fails against the public roots and `ca_bundle`.

    Those are all that pods trust, whatever this machine trusts besides.
    """
    config = deployment.config
    if not is_verified_in_pods(config, deployment.lock.is_hardened, has_generated=False):
        return
    find = {"lets-encrypt": _acme_fault, "existing": _secret_fault, "disabled": _served_fault}
    if fault := find[config.certificate.type](deployment):
        raise RepotError(
            f"The platform's certificate would not verify: {fault}. Nobody could sign in, so "
            "nothing was changed. Put the PEM text of the authority that signed it in "
            "`certificate.ca_bundle`, or replace the certificate."
        )


def chain_fault(chain: bytes, host: str, ca_bundle: str | None) -> str | None:
    """Return why a PEM chain, with the server's certificate first, is not valid for the host."""
    with warnings.catch_warnings(action="ignore"):  # Some public roots have odd serial numbers.
        trusted = Path(certifi.where()).read_bytes() + (ca_bundle or "").encode()
        roots = verification.Store(x509.load_pem_x509_certificates(trusted))
    try:
        leaf, *intermediates = x509.load_pem_x509_certificates(chain)
    except ValueError:
        return "it is not PEM text"
    # OpenSSL and Go take certificates that browsers' stricter rules would not.
    anything, present = verification.ExtensionPolicy.permit_all(), verification.Criticality.AGNOSTIC
    policy = (
        verification.PolicyBuilder()
        .store(roots)
        .extension_policies(
            ca_policy=anything.require_present(x509.BasicConstraints, present, None),
            ee_policy=anything.require_present(x509.SubjectAlternativeName, present, None),
        )
    )
    try:
        policy.build_server_verifier(_subject(host)).verify(leaf, intermediates)
    except verification.VerificationError as error:
        return f"for {host}, {str(error).partition(' (encountered')[0]}"
    return None


def _subject(host: str) -> x509.DNSName | x509.IPAddress:
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(host)


def _host(deployment: Deployment) -> str | None:
    stored: str | None = reveal(deployment.backend.states["ingress"].outputs.get("host"))
    return deployment.config.domain or stored


def _acme_fault(deployment: Deployment) -> str | None:
    config = deployment.config
    if has_public_issuer(config) or config.certificate.ca_bundle:
        return None
    return "`certificate.acme_server` is not a publicly trusted authority"


def _secret_fault(deployment: Deployment) -> str | None:
    config, states, host = deployment.config, deployment.backend.states, _host(deployment)
    if not (host and states["addons"].outputs):
        return None
    name = config.certificate.secret_name
    try:
        cluster = deployment.cluster()
        found = cluster.listed(
            cluster.core.list_namespaced_secret,
            config.namespace,
            field_selector=f"metadata.name={name}",
        )
    except RepotError:  # An outage must not block its own repair.
        return None
    if not found:
        return f"there is no Secret {name}" if states["services"].outputs else None
    chain = b64decode((found[0].data or {}).get("tls.crt", ""))
    return chain_fault(chain, host, config.certificate.ca_bundle)


def _served_fault(deployment: Deployment) -> str | None:
    """Return why the served certificate would not verify.

    Where a load balancer ends TLS, only a connection shows it.
    """
    ingress = deployment.backend.states["ingress"].outputs
    if not ingress or "certificate" in ingress:
        return None
    trust = ssl.create_default_context(
        cafile=certifi.where(), cadata=deployment.config.certificate.ca_bundle
    )
    try:
        httpx.head(f"https://{_host(deployment)}/", verify=trust, timeout=_SECONDS)
    except httpx.HTTPError as error:
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            return f"for {_host(deployment)}, {error}"
    return None
