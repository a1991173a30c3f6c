"""The spawner, and jhub-apps. Later snippets may call or redefine any public name here."""
# ruff: noqa: F821

import logging
import os

import repot_hub.apps
import repot_hub.environments
import repot_hub.mounts
import repot_hub.profiles
import z2jh
from kubespawner import KubeSpawner  # noqa: F401
from repot_hub.spawner import AddingSpawner

DEFAULT_PAGE_SIZE_LIMIT = repot_hub.environments.PAGE_SIZE
generate_paged_urls = repot_hub.environments.page_urls
get_total_records = repot_hub.environments.count
get_username_hook = repot_hub.profiles.set_preferred_username
service_for_jhub_apps = repot_hub.apps.link


def get_scoped_token(conda_store_url, admin_token, name, groups=None, admin=False):
    own = [name, z2jh.get_config("custom.default-conda-store-namespace")]
    return repot_hub.environments.viewer_token(
        conda_store_url, admin_token, own, groups or [], admin
    )


def get_conda_store_environments(user_info):
    custom = z2jh.get_config("custom")
    service = custom["conda-store-service-name"]
    user = (user_info["name"], user_info.get("groups"), user_info.get("admin", False))
    token = get_scoped_token(service, custom["conda-store-jhub-apps-token"], *user)
    listing = repot_hub.environments.api_url(service, "environment")
    size = int(os.environ.get("CONDA_STORE_API_PAGE_SIZE_LIMIT") or DEFAULT_PAGE_SIZE_LIMIT)
    pages = generate_paged_urls(listing, get_total_records(listing, token), size)
    return repot_hub.environments.names(pages, token)


def _install_apps(c, custom):
    import jhub_apps.configuration

    c.JupyterHub.bind_url = f"https://{custom['external-url']}"
    c.JupyterHub.default_url = "/hub/home"
    c.JupyterHub.template_paths = list(jhub_apps.theme_template_paths)
    c.JupyterHub.services.extend(repot_hub.apps.links(custom, z2jh.get_config("hub.services", {})))
    c.JAppsConfig.update(repot_hub.apps.traits(custom, get_conda_store_environments))
    # jhub-apps runs this file in its own process too, and there logs the config with its keys.
    logging.getLogger("jhub_apps.service.utils").addFilter(lambda it: it.levelno > logging.INFO)
    jhub_apps.configuration.install_jhub_apps(c, AddingSpawner, oauth_no_confirm=True)


c.JupyterHub.spawner_class = AddingSpawner
# Each profile has the firewall too, but a later snippet may replace the profiles.
_firewall = repot_hub.mounts.firewall(z2jh.get_config("custom"))
c.AddingSpawner.first_init_containers = _firewall["init_containers"]
c.JupyterHub.allow_named_servers = False
c.Spawner.pre_spawn_hook = get_username_hook
if z2jh.get_config("custom.jhub-apps-enabled"):
    _install_apps(c, z2jh.get_config("custom"))
