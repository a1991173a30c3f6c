"""Sign-in for routes whose service has none of its own."""

import pulumi

from repot.components.kit import RealmAccess
from repot.components.services.forward_auth import ForwardAuth, ForwardAuthArgs
from repot.stacks.context import Context


def declare(context: Context, opts: pulumi.ResourceOptions, access: RealmAccess) -> ForwardAuth:
    certificate = context.config.certificate
    args = ForwardAuthArgs(
        site=context.site,
        realm=access,
        certificate_secret=certificate.secret_name if certificate.type == "existing" else None,
    )
    return ForwardAuth("forward-auth", args, opts)
