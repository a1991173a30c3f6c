"""Declares the hub from a config, and runs its snippets as the chart would."""

import base64
import json
import sys
from collections import defaultdict
from functools import reduce
from types import SimpleNamespace
from unittest import mock

from ruamel.yaml import YAML

from repot.components import CondaStoreAccess, JupyterHub, JupyterHubArgs
from repot.components.kit import RealmAccess
from repot.config import load_config
from repot.model.upgrades import HUB
from repot.stacks.context import Context
from repot.stacks.services import jupyterhub
from tests import support
from tests.support import OLDEST, edited

RELEASE = ("kubernetes:helm.sh/v3:Release", "jupyterhub")
REALM = RealmAccess(
    host="nebari.example.com",
    realm_id="nebari",
    group_ids={group: f"{group}-id" for group in ("admin", "developer", "analyst")},
    management_client_id="realm-management-id",
)


def hub_program(folder, example, changes):
    yaml, path = YAML(typ="safe"), folder / "nebari-config.yaml"
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.dump(edited(support.example(example), OLDEST | changes), path)
    config = load_config(path, environ={})

    def program():
        context = Context(config, {"storage": {"home_claim": "homes"}}, None, {})
        conda_store = CondaStoreAccess(
            claim="environments",
            service="nebari-conda-store-server:5000",
            apps_token="apps-token",
            viewer_token="viewer-token",
            default_namespace=config.conda_store.default_namespace,
        )
        services = ["dask-gateway", *(["monitoring"] if config.monitoring.enabled else [])]
        is_current = context.site.release.is_current(HUB)
        services += ["repot"] if is_current else []
        args = JupyterHubArgs(
            site=context.site,
            realm=REALM,
            home_claim="homes",
            conda_store=conda_store if config.conda_store.is_enabled else None,
            config_maps={"/etc/dask": "dask-etc"} if config.dask_gateway.is_enabled else {},
            service_tokens={service: f"hub-token-{service}-value" for service in services},
            argo_enabled=config.argo_workflows.enabled,
            workflow_controller_enabled=not is_current
            and config.argo_workflows.runs_controller(hardened=True),
            **vars(jupyterhub.settings(context)),
        )
        JupyterHub("jupyterhub", args)

    return program


def values(declared):
    return declared[RELEASE].plain["values"]


def user_files(declared, name):
    return declared["kubernetes:core/v1:ConfigMap", f"jupyterhub-user-{name}"].plain["data"]


def user_json(declared, name, file):
    return json.loads(user_files(declared, name)[file])


def secret_texts(declared, name):
    data = declared["kubernetes:core/v1:Secret", name].plain["data"]
    return {key: base64.b64decode(text).decode() for key, text in data.items()}


class Section(dict):
    __getattr__ = dict.__getitem__
    __setattr__ = dict.__setitem__


class Config(defaultdict):
    __getattr__ = defaultdict.__getitem__


def run_snippets(declared, folder):
    """The namespace that they leave. The hub's libraries are stand-ins."""
    given = values(declared)
    for file in given["hub"]["extraFiles"].values():
        path = folder / file["mountPath"].removeprefix("/usr/local/etc/jupyterhub/")
        path.parent.mkdir(exist_ok=True)
        path.write_text(file["stringData"])

    def get_config(key, default=None):
        *parents, last = key.split(".")
        return reduce(dict.get, parents, given).get(last, default)

    config = Config(Section)
    config.JupyterHub.update(template_paths=[], extra_handlers=[], services=[])
    config.KubeSpawner.environment = {"FROM_CHART": "kept"}
    apps = mock.Mock(theme_template_paths=["apps-pages"])
    libraries = {
        **{
            name: mock.Mock()
            for name in (
                "jupyterhub",
                "jupyterhub.app",
                "oauthenticator",
                "traitlets",
            )
        },
        "kubespawner": mock.Mock(KubeSpawner=object),
        "oauthenticator.generic": mock.Mock(GenericOAuthenticator=object),
        "jhub_apps": apps,
        "jhub_apps.configuration": apps.configuration,
        "jhub_apps.themes": mock.Mock(DEFAULT_THEME={"hub_title": "Apps", "font": "serif"}),
        "nebari_jupyterhub_theme": mock.Mock(
            theme_extra_handlers=[], theme_template_paths=["pages"]
        ),
        "z2jh": mock.Mock(get_config=get_config),
    }
    names = {"c": config}
    with (
        mock.patch.dict(sys.modules, libraries),
        mock.patch.object(sys, "path", [str(folder), *sys.path]),
    ):
        for _, snippet in sorted(given["hub"]["extraConfig"].items()):
            exec(snippet, names)
    return SimpleNamespace(c=config, names=names, install_apps=apps.configuration.install_jhub_apps)
