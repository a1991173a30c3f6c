"""Chooses between the hub's and the lab's saved files and repot's own."""

from dataclasses import replace

from repot.components.services.jupyterhub import HubFiles
from repot.components.services.jupyterhub.files import CLONE_SCRIPT, SERVER_CONFIG, TELEMETRY_CONFIG
from repot.config import quirks
from repot.config.quirks import Part
from repot.stacks.context import Context
from repot.stacks.saved import saved_part


def hub_files(context: Context) -> HubFiles:
    ours = HubFiles.packaged(context.site.release)
    hub_config = saved_part(context, Part.HUB, {})
    clone = dict(saved_part(context, Part.CLONE, {CLONE_SCRIPT: ours.clone_script or ""}))
    files = replace(
        ours,
        hub_config=hub_config or ours.hub_config,
        hub_package={} if hub_config else ours.hub_package,
        ipython=saved_part(context, Part.IPYTHON, ours.ipython),
        skeleton=saved_part(context, Part.SKELETON, ours.skeleton),
        clone_script=clone.pop(CLONE_SCRIPT, None),
        beside_clone_script=clone,
    )
    return _with_saved_lab(context, files)


def _with_saved_lab(context: Context, files: HubFiles) -> HubFiles:
    """Return the files with those of the lab's saved ones that still apply.

    Nebari wrote settings into two of its files. Once those change, repot's file takes over.
    """
    config = context.config
    lab = dict(saved_part(context, Part.LAB, {}))
    server_config = lab.pop(SERVER_CONFIG, None)
    files = replace(files, beside_server_config=lab)
    if context.quirks.lab_digest == quirks.lab_digest(config.jupyterlab):
        files = replace(files, server_config=server_config, settings_as_json=False)
    telemetry = saved_part(context, Part.TELEMETRY, {}).get(TELEMETRY_CONFIG)
    log_format = quirks.telemetry_digest(config.telemetry.jupyterlab_pioneer)
    if telemetry is not None and context.quirks.telemetry_digest == log_format:
        return replace(files, telemetry_config=telemetry)
    return replace(files, log_format_as_json=True)
