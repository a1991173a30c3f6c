"""Traefik, its load balancer and its certificates."""

import pulumi

from repot.components import Acme, Ingress, IngressArgs
from repot.model.outputs import IngressOutputs
from repot.stacks.context import Context


def declare(context: Context) -> tuple[Ingress, IngressOutputs]:
    config = context.config
    certificate, overrides = config.certificate, config.ingress.terraform_overrides
    acme = None
    if certificate.type == "lets-encrypt" and certificate.acme_email:
        token = config.dns.cloudflare_token if certificate.acme_challenge_type == "dns" else None
        acme = Acme(
            email=certificate.acme_email,
            server=certificate.acme_server,
            cloudflare_token=pulumi.Output.secret(token.get_secret_value()) if token else None,
        )
    args = IngressArgs(
        site=context.site,
        host=config.domain,
        tls=certificate.type != "disabled",
        acme=acme,
        certificate_secret=certificate.secret_name if certificate.type == "existing" else None,
        load_balancer_ip=overrides.load_balancer_ip,
        load_balancer_annotations=overrides.load_balancer_annotations,
        extra_arguments=overrides.additional_arguments,
    )
    ingress = Ingress("traefik", args, context.in_cluster)
    return ingress, IngressOutputs(
        host=ingress.host, load_balancer=ingress.address, certificate=ingress.certificate
    )
