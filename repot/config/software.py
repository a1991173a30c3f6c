"""The software that a deployment runs, which is its release's with what upgrades have brought."""

from dataclasses import replace

from repot.config.lock import Upgrades
from repot.config.root import Config
from repot.model.releases import LAST_OF_NEBARI, RELEASES, SoftwareRelease, with_parts
from repot.model.upgrades import HUB, NODES


def software_of(config: Config, upgrades: Upgrades | None) -> SoftwareRelease:
    """Return the config's release, with the newer pieces that the deployment has taken ahead."""
    release, upgrades = RELEASES[config.release], upgrades or Upgrades()
    if config.release != "2025.10":
        return with_parts(release, upgrades.done, upgrades.moving or ())
    has_nodes = NODES in upgrades.done
    taken = {"autoscaler": has_nodes, "keycloak-database": upgrades.has_keycloak_copy}
    charts = {name: LAST_OF_NEBARI.charts[name] for name in taken if taken[name]}
    return replace(
        release,
        amazon_linux=(LAST_OF_NEBARI if has_nodes else release).amazon_linux,
        charts={**release.charts, **charts},
    )


def hub_image(config: Config, release: SoftwareRelease) -> str:
    """Return the hub's image. An upgrade replaces the default one before it changes the release."""
    is_default = "jupyterhub" not in config.default_images.model_fields_set
    if is_default and release.is_current(HUB):
        return release.images["jupyterhub"]
    return config.default_images.jupyterhub
