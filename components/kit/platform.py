"""What the platform offers to whatever is added to it."""

from dataclasses import dataclass

import pulumi

from repot.components.kit.oidc import RealmAccess
from repot.components.kit.site import Site


@dataclass(frozen=True, kw_only=True)
class Platform:
    """What a plugin or an extension gets of the platform."""

    site: Site
    """The namespace, nodes and software versions."""
    realm: RealmAccess
    """The realm, for an `OidcClient`."""
    sign_in: pulumi.Input[str]
    """A middleware for a `Rule`, which lets in only the realm's users."""
    home_claim: pulumi.Input[str]
    """The claim with the subpaths `home/<user>` and `shared/<group>`."""
    environments_claim: pulumi.Input[str] | None
    """The claim with a subpath for each conda-store namespace. It is None only in a program that
    leaves conda-store out."""
    opts: pulumi.ResourceOptions
    """Options with the providers for Kubernetes and Keycloak."""
