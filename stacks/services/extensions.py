"""The config's `helm_extensions` and `tf_extensions`."""

from collections.abc import Sequence

import pulumi

from repot.components.kit import ChartPin, Platform, Rename
from repot.components.kit.renames import add_renames
from repot.components.services.extensions import (
    ContainerExtension,
    ContainerExtensionArgs,
    HelmExtension,
    HelmExtensionArgs,
    KeycloakAdmin,
)
from repot.model.extensions import CHART_PREFIX, CONTAINER_PREFIX
from repot.model.keycloak import BASE_PATH
from repot.stacks.context import Context


def declare_charts(context: Context, opts: pulumi.ResourceOptions) -> None:
    for each in context.config.helm_extensions:
        args = HelmExtensionArgs(
            site=context.site,
            release_name=each.first_name,
            chart=ChartPin(each.repository, each.chart, each.version),
            overrides=each.overrides,
        )
        name = _logical_name(HelmExtension.TYPE, CHART_PREFIX, each.name, each.former_names)
        HelmExtension(name, args, opts)


def declare_containers(
    context: Context, platform: Platform, config_secret: pulumi.Input[str]
) -> dict[str, pulumi.Input[str]]:
    """Declare the container extensions, and return their addresses by name."""
    urls: dict[str, pulumi.Input[str]] = {}
    for each in context.config.tf_extensions:
        is_adopted = each.first_name in context.quirks.container_extensions
        args = ContainerExtensionArgs(
            site=context.site,
            realm=platform.realm,
            name=each.first_name,
            image=context.site.images.named(each.image),
            slug=each.urlslug,
            sign_in=platform.sign_in if each.private else None,
            has_client=each.oauth2client,
            has_signing_key=each.jwt,
            admin=_admin(context, is_adopted) if each.keycloakadmin else None,
            config_secret=config_secret if each.nebariconfigyaml else None,
            variables=[(it.name, pulumi.Output.secret(it.value)) for it in each.envs or ()],
        )
        name = _logical_name(
            ContainerExtension.TYPE, CONTAINER_PREFIX, each.name, each.former_names
        )
        urls[name] = ContainerExtension(name, args, platform.opts).url
    return urls


def _logical_name(type_: str, prefix: str, name: str, former_names: Sequence[str]) -> str:
    add_renames(
        Rename(type=type_, name=prefix + name, was=pulumi.Alias(name=prefix + former))
        for former in former_names
    )
    return prefix + name


def _admin(context: Context, is_adopted: bool) -> KeycloakAdmin:
    """Return an extension's way into Keycloak.

    Nebari gives Keycloak 15's Service on every release.
    """
    site = context.site
    is_newer = site.release.keycloak_major >= 26 and not (
        is_adopted and context.has_nebaris_keycloak
    )
    service, port = (site.release.keycloak_service, 80) if is_newer else ("keycloak-headless", 8080)
    return KeycloakAdmin(
        url=f"http://{service}.{site.namespace}:{port}{BASE_PATH}/",
        password=context.identity.bot_password,
    )
