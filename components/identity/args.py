"""What the stage `identity` is declared from."""

from dataclasses import dataclass, field

import pulumi

from repot.components.kit import Image, Site, Values

ACCOUNTS = "every account, password and group membership"


@dataclass(frozen=True, kw_only=True)
class Themes:
    """A git repository of login themes. Only Keycloak 15 loads them."""

    enabled: bool = False
    """Whether to load them."""
    repository: str = ""
    """The repository's address."""
    branch: str = "main"
    """The branch to clone."""


@dataclass(frozen=True, kw_only=True)
class IdentityArgs:
    """The arguments of `Identity`."""

    site: Site = field(default_factory=Site)
    """Where Keycloak runs. The release picks its version."""
    host: pulumi.Input[str]
    """The platform's domain, from `Ingress.host`."""
    root_password: pulumi.Input[str] | None = None
    """The first password of `root`. With none, one is generated."""
    themes: Themes = field(default_factory=Themes)
    """Login themes from a git repository."""
    templates: Values = field(default_factory=dict)
    """The start-up scripts and templates that an imported server runs. Each replaces repot's value
    whole, and `overrides` go over them."""
    overrides: Values = field(default_factory=dict)
    """Helm values for Keycloak's chart, before release 2027.1. They count as secret."""
    bot_exists: bool = False
    """Whether `nebari-bot` exists already. If not, a Job adds it to Keycloak 26."""
    database_image: Image | None = None
    """The image of release 2026.3's database, in place of its own. A running database must keep
    its major version."""
    pins_database: bool = True
    """False leaves the database's image to its chart, as Nebari did."""
    replaces_database_password: bool = True
    """Whether Keycloak 15's database gets a generated password in place of the chart's default."""
