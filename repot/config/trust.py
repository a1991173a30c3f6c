"""Whether clients verify the platform's certificate."""

from repot.config.root import Config


def has_public_issuer(config: Config) -> bool:
    """Return whether the certificate comes from Let's Encrypt's production server."""
    certificate = config.certificate
    production = type(certificate).model_fields["acme_server"].default
    return certificate.type == "lets-encrypt" and certificate.acme_server == production


def is_verified(config: Config, hardened: bool, has_generated: bool) -> bool:
    """Return whether repot and its Keycloak provider verify the certificate.

    `has_generated` says that the ingress stack has made a self-signed certificate. Until it has,
    Traefik draws one at each start, which nobody can verify.
    """
    certificate = config.certificate
    if certificate.type == "self-signed" and not has_generated:
        return False
    if certificate.verify is not None:
        return certificate.verify
    return hardened or has_public_issuer(config) or certificate.ca_bundle is not None


def is_verified_in_pods(config: Config, hardened: bool, has_generated: bool) -> bool:
    """Return whether pods verify it. Nebari's do not, and starting to would restart them."""
    is_asked = config.certificate.verify or config.certificate.ca_bundle is not None
    return is_verified(config, hardened, has_generated) and (hardened or is_asked)
