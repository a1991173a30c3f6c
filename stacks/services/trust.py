"""How the Keycloak provider and the services' pods verify the platform's certificate."""

import pulumi
import pulumi_keycloak as keycloak

from repot.components.kit import CaBundle, CaBundleArgs, Trust
from repot.config.trust import is_verified, is_verified_in_pods
from repot.model.keycloak import ADMIN_CLIENT, BASE_PATH, BOT_USER
from repot.stacks.context import Context


def keycloak_provider(context: Context) -> keycloak.Provider:
    has_generated = context.ingress.certificate is not None
    return keycloak.Provider(
        "keycloak",
        url=context.identity.url,
        base_path=BASE_PATH,
        client_id=ADMIN_CLIENT,
        username=BOT_USER,
        password=pulumi.Output.secret(context.identity.bot_password),  # The SDK does not mark it.
        client_timeout=60,
        tls_insecure_skip_verify=not is_verified(
            context.config, context.site.hardened, has_generated
        ),
        root_ca_certificate=_bundle(context),
    )


def declare(context: Context, opts: pulumi.ResourceOptions) -> Trust:
    has_generated, pem = context.ingress.certificate is not None, _bundle(context)
    verifies = is_verified_in_pods(context.config, context.site.hardened, has_generated)
    if pem is None:
        return Trust(verifies=verifies)
    args = CaBundleArgs(site=context.site, pem=pem)
    return Trust(verifies=verifies, bundle=CaBundle("ca-bundle", args, opts))


def _bundle(context: Context) -> pulumi.Input[str] | None:
    """Return the certificates to trust beside the system's roots, if there are any."""
    configured, generated = context.config.certificate.ca_bundle, context.ingress.certificate
    if generated is None:
        return configured
    return pulumi.Output.concat(generated, configured or "")
