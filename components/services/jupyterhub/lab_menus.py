"""The platform's defaults for JupyterLab's plugins, which are mostly its menus."""

from typing import Any

from repot.model.keycloak import BASE_PATH, REALM


def plugin_defaults(
    *, has_conda_store: bool, has_monitoring: bool, has_argo: bool
) -> dict[str, Any]:
    """Return the settings by plugin, with menus that lead only to the services that run."""
    menus = [_file_menu(), _services_menu(has_conda_store, has_monitoring, has_argo), _help_menu()]
    return {
        "@jupyterlab/apputils-extension:notification": {
            "checkForUpdates": False,
            "fetchNews": "false",
        },
        "@jupyterlab/mainmenu-extension:plugin": {"menus": menus},
        "@jupyterlab/notebook-extension:tracker": {"windowingMode": "defer"},
        "dask-labextension:plugin": {"browserDashboardCheck": True},
        "jupyterlab-conda-store:plugin": {
            "addMainMenuItem": False,
            "apiUrl": "/conda-store/",
            "authMethod": "cookie",
            "authToken": "",
            "loginUrl": "/conda-store/login?next=",
        },
    }


def _file_menu() -> dict[str, Any]:
    items = [
        _link("Home", "/hub/home", rank=0),
        {"type": "submenu", "submenu": {"id": "jp-mainmenu-file-new"}, "rank": 0.5},
        *({"command": name, "disabled": True} for name in ("hub:control-panel", "hub:logout")),
    ]
    return {"id": "jp-mainmenu-file", "items": items}


def _services_menu(has_conda_store: bool, has_monitoring: bool, has_argo: bool) -> dict[str, Any]:
    label = "Environment Management"
    in_lab_or_new_tab = [
        {"id": "condastore:open", "label": label},
        {"id": "help:open", "args": _new_tab(label, "/conda-store")},
    ]
    editor = {"command": "nebari:run-first-enabled", "args": {"commands": in_lab_or_new_tab}}
    # JupyterLab hides an item whose command the image does not have.
    items = [
        *([{**editor, "rank": 1}] if has_conda_store else []),
        _link("User Management", f"{BASE_PATH}/admin/{REALM}/console", rank=2),
        *([_link("Monitoring", "/monitoring", rank=3)] if has_monitoring else []),
        *([_link("Argo Workflows", "/argo", rank=4)] if has_argo else []),
        {"command": "nebari:open-proxy", "args": {"name": "vscode"}, "rank": 5},
    ]
    return {
        "id": "jp-mainmenu-services",
        "label": "Services",
        "disabled": False,
        "rank": 1000,
        "items": items,
    }


def _help_menu() -> dict[str, Any]:
    manual = _link("Nebari documentation", "https://www.nebari.dev/docs/welcome/", rank=1001)
    return {"id": "jp-mainmenu-help", "rank": 1001, "items": [manual]}


def _link(text: str, url: str, rank: int) -> dict[str, Any]:
    return {"command": "help:open", "args": _new_tab(text, url), "rank": rank}


def _new_tab(text: str, url: str) -> dict[str, Any]:
    return {"text": text, "url": url, "newBrowserTab": True}
