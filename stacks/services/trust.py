"""How the Keycloak provider and the services' pods verify the platform's certificate."""

import pulumi

from repot.components import keycloak_provider
from repot.config.trust import is_verified, is_verified_in_pods
from repot.stacks.context import Context


def in_keycloak(context: Context) -> pulumi.ResourceOptions:
    """Declare the Keycloak provider, and return options with it."""
    has_generated = context.ingress.certificate is not None
    provider = keycloak_provider(
        "keycloak",
        url=context.identity.url,
        password=context.identity.bot_password,
        ca_bundle=ca_bundle(context),
        verifies_certificate=is_verified(context.config, context.site.hardened, has_generated),
    )
    return pulumi.ResourceOptions(providers=[provider])


def pods_verify(context: Context) -> bool:
    has_generated = context.ingress.certificate is not None
    return is_verified_in_pods(context.config, context.site.hardened, has_generated)


def ca_bundle(context: Context) -> pulumi.Input[str] | None:
    """Return the certificates to trust beside the system's roots, if there are any."""
    configured, generated = context.config.certificate.ca_bundle, context.ingress.certificate
    if generated is None:
        return configured
    return pulumi.Output.concat(generated, configured or "")
