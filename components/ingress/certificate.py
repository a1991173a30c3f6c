"""The certificate that the platform serves when the operator has given none."""

import ipaddress
from dataclasses import dataclass

import pulumi
import pulumi_tls as tls

from repot.components.kit import Component, Site, secret

# Only a deploy could renew it, and nobody could sign in once it had expired.
_VALID_HOURS = 10 * 365 * 24


@dataclass(frozen=True, kw_only=True)
class SelfSignedCertificateArgs:
    """The arguments of `SelfSignedCertificate`."""

    site: Site
    host: pulumi.Input[str] | None
    """The domain or address to certify. With None, only the key is kept, for a later use."""


class SelfSignedCertificate(Component):
    """A certificate for one host, kept in state and in a Secret.

    It is no authority, so whoever trusts it trusts its key for that host and for nothing else.
    """

    pem: pulumi.Output[str] | None = None
    secret_name: pulumi.Output[str] | None = None

    def __init__(
        self, name: str, args: SelfSignedCertificateArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("repot:ingress:SelfSignedCertificate", name, opts)
        # Drawn even when unused, so that a change of `certificate.type` deletes no key.
        key = tls.PrivateKey(
            self.part("key"),
            algorithm="RSA",
            rsa_bits=2048,
            opts=self.child(data="the key of the certificate that users' browsers trust"),
        )
        if args.host is not None:
            host = pulumi.Output.from_input(args.host)
            certificate = tls.SelfSignedCert(
                name,
                private_key_pem=key.private_key_pem,
                subject={"organization": "repot"},
                dns_names=host.apply(lambda known: None if _is_address(known) else [known]),
                ip_addresses=host.apply(lambda known: [known] if _is_address(known) else None),
                allowed_uses=["server_auth"],
                validity_period_hours=_VALID_HOURS,
                opts=self.child(),
            )
            self.pem = pulumi.Output.unsecret(certificate.cert_pem)
            texts = {"tls.crt": self.pem, "tls.key": key.private_key_pem}
            self.secret_name = secret(self, "secret", args.site, "repot-certificate", texts).name
        self.register_outputs({})


def _is_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True
