"""The Keycloak server and its database."""

import os
from typing import Any

import pulumi

from repot.components import Identity, IdentityArgs, Themes
from repot.config.quirks import Part
from repot.model.keycloak import DATABASE_IMAGE_VARIABLE, ROOT_SECRET
from repot.model.outputs import IdentityOutputs
from repot.model.upgrades import HARDEN, IDENTITY, KEYCLOAK
from repot.stacks.context import Context
from repot.stacks.saved import saved_part
from repot.stacks.warnings import warn


def declare(context: Context) -> tuple[Identity, IdentityOutputs]:
    settings = context.config.security.keycloak
    themes, database_image = settings.themes, _database_image(context)
    args = IdentityArgs(
        site=context.site,
        host=context.ingress.host,
        root_password=_root_password(context),
        themes=Themes(enabled=themes.enabled, repository=themes.repository, branch=themes.branch),
        templates=_saved_templates(context),
        overrides=settings.overrides,
        bot_exists=bool(context.adoption) or KEYCLOAK in context.upgrades.done,
        database_image=context.site.images.named(database_image) if database_image else None,
        pins_database=bool(database_image),
        replaces_database_password=context.has_taken(HARDEN),
    )
    keycloak = Identity("keycloak", args, context.in_cluster)
    return keycloak, IdentityOutputs(
        url=keycloak.url,
        root_password=keycloak.root_password,
        bot_password=keycloak.bot_password,
        database_image=database_image,
    )


def _database_image(context: Context) -> str | None:
    """Return the image of release 2026.3's database, which keeps the one that it first ran."""
    if not (context.site.hardened and context.site.release.has_old_stores(IDENTITY)):
        return None
    is_new = context.last_output("identity", "url") is None
    if is_new or "keycloak-database" not in context.site.release.charts:
        return context.site.release.images["keycloak-database"]
    last: str | None = context.last_output("identity", "database_image")
    return last or os.environ.get(DATABASE_IMAGE_VARIABLE)


def _saved_templates(context: Context) -> dict[str, Any]:
    """Return the saved templates.

    They read the themes from other values, so those keys keep their effect.
    """
    scripts = saved_part(context, Part.KEYCLOAK_SCRIPTS, {})
    return {
        **saved_part(context, Part.KEYCLOAK_VALUES, {}),
        **({"startupScripts": scripts} if scripts else {}),
    }


def _root_password(context: Context) -> pulumi.Output[str] | None:
    """Return root's first password.

    Keycloak reads it at its first start only, so that one stays.
    """
    configured = context.config.security.keycloak.initial_root_password
    stored: pulumi.Output[str] | None = context.last_output("identity", "root_password")
    if configured is None:
        return stored
    if stored is None:
        return pulumi.Output.secret(configured.get_secret_value())

    def warn_if_other(first: str) -> None:
        if first != configured.get_secret_value():
            warn(
                "`security.keycloak.initial_root_password` counts only on the first deploy. "
                f"Remove the key. `repot secret show {ROOT_SECRET}` prints the first password, "
                "and `repot keycloak reset-root-password` puts it back if it was changed and lost."
            )

    stored.apply(warn_if_other)
    return stored
