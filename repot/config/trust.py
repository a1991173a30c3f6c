"""Whether clients verify the platform's certificate."""

from repot.config.root import Config


def is_verified(config: Config) -> bool:
    """By default, if the config says whom to trust, or if every client knows."""
    certificate = config.certificate
    if certificate.verify is not None:
        return certificate.verify
    production = type(certificate).model_fields["acme_server"].default
    is_public = certificate.type == "lets-encrypt" and certificate.acme_server == production
    return is_public or certificate.ca_bundle is not None


def is_verified_in_pods(config: Config, is_adopted: bool) -> bool:
    """Nebari's pods verify nothing, and starting to would restart them."""
    is_asked = config.certificate.verify or config.certificate.ca_bundle is not None
    return is_verified(config) and (is_asked or not is_adopted)
