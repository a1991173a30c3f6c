"""Whether clients can verify the platform's certificate."""

from repot.config.root import Config


def has_public_certificate(config: Config) -> bool:
    """Only Let's Encrypt's production server is known to issue one that every client trusts."""
    certificate = config.certificate
    default_server = type(certificate).model_fields["acme_server"].default
    return certificate.type == "lets-encrypt" and certificate.acme_server == default_server
