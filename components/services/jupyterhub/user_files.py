"""The ConfigMaps and the Secret that users' servers get. A server reads them as it starts."""

from typing import Any

import pulumi

from repot.components.kit import (
    Component,
    Texts,
    config_map,
    secret,
    terraform_json,
    terraform_json_output,
)
from repot.components.services.jupyterhub.args import JupyterHubArgs, LabSettings
from repot.components.services.jupyterhub.files import (
    CLONE_SCRIPT,
    SERVER_CONFIG,
    TELEMETRY_CONFIG,
    HubFiles,
)
from repot.components.services.jupyterhub.lab_menus import plugin_defaults
from repot.model.upgrades import HUB

_OLDER_SETTINGS_FOLDER = "/opt/conda/envs/default/share/jupyter/lab/settings"


class UserFiles(Component):
    """The ConfigMaps and the Secret that users' servers mount."""

    def __init__(
        self, name: str, args: JupyterHubArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("repot:services:UserFiles", name, opts)

        def declare(physical_name: str, texts: Texts) -> pulumi.Output[str]:
            return config_map(self, physical_name, args.site, physical_name, texts).name

        self.mounts = {
            "/etc/ipython": declare("etc-ipython", args.files.ipython),
            "/etc/jupyter": declare("etc-jupyter", _jupyter_files(args)),
            "/etc/jupyter/labconfig": declare("jupyterlab-page-config", _lab_config(args)),
        }
        is_current = args.site.release.is_current(HUB)
        if not is_current:
            settings = {"overrides.json": _plugin_settings(args)}
            self.mounts[_OLDER_SETTINGS_FOLDER] = declare("jupyterlab-settings", settings)
        self.skeleton = declare("etc-skel", args.files.skeleton)
        # The hub's code knows these two by name.
        declare("git-clone-update", _clone_files(args.files))
        if args.conda_store and (args.workflow_controller_enabled or not is_current):
            texts = {
                "conda-store-api-token": args.conda_store.viewer_token,
                "conda-store-service-name": args.conda_store.service,
                "conda-store-service-namespace": args.site.namespace,
            }
            secret(self, "conda-store", args.site, "argo-workflows-conda-store-token", texts)
        self.register_outputs({})


def _clone_files(files: HubFiles) -> Texts:
    script = {} if files.clone_script is None else {CLONE_SCRIPT: files.clone_script}
    return {**files.beside_clone_script, **script}


def _jupyter_files(args: JupyterHubArgs) -> Texts:
    lab, files = args.lab, args.files
    texts: dict[str, pulumi.Input[str]] = {
        **files.beside_server_config,
        "jupyter_gallery_config.json": terraform_json_output({"GalleryManager": dict(lab.gallery)}),
    }
    if files.server_config is not None:
        texts[SERVER_CONFIG] = files.server_config
    if files.settings_as_json:
        texts["jupyter_server_config.json"] = terraform_json(_server_settings(lab))
    if lab.telemetry:
        texts[TELEMETRY_CONFIG] = files.telemetry_config
    if lab.telemetry and (files.settings_as_json or files.log_format_as_json):
        texts["telemetry.json"] = terraform_json({"log_format": lab.telemetry_log_format})
    return texts


def _server_settings(lab: LabSettings) -> dict[str, Any]:
    idle = lab.idle
    return {
        "FileContentsManager": {"preferred_dir": lab.preferred_dir or ""},
        "MappingKernelManager": {
            "cull_idle_timeout": idle.kernel_minutes * 60,
            "cull_interval": idle.kernel_check_minutes * 60,
            "cull_connected": idle.stops_connected_kernels,
            "cull_busy": idle.stops_busy_kernels,
        },
        "ServerApp": {"shutdown_no_activity_timeout": idle.server_minutes * 60},
        "TerminalManager": {
            "cull_inactive_timeout": idle.terminal_minutes * 60,
            "cull_interval": idle.terminal_check_minutes * 60,
        },
    }


def _lab_config(args: JupyterHubArgs) -> Texts:
    disabled = {"jupyterlab-jhub-apps": not args.apps_enabled}
    texts: dict[str, pulumi.Input[str]] = {}
    if args.site.release.is_current(HUB):
        disabled["jupyterlab-conda-store"] = args.conda_store is None
        # JupyterLab finds this file wherever an image has installed it.
        texts["default_setting_overrides.json"] = _plugin_settings(args)
    extensions = {"disabledExtensions": disabled, "lockedExtensions": {}}
    return {"page_config.json": terraform_json(extensions), **texts}


def _plugin_settings(args: JupyterHubArgs) -> pulumi.Input[str]:
    links_all = not args.site.release.is_current(HUB)
    defaults = plugin_defaults(
        has_conda_store=links_all or args.conda_store is not None,
        has_monitoring=links_all or "monitoring" in args.service_tokens,
        has_argo=links_all or args.argo_enabled,
    )
    text = terraform_json({**defaults, **args.lab.default_settings})
    return pulumi.Output.secret(text) if args.lab.default_settings else text
