"""Signs users in and renders pages with the hub's real libraries. The hub's own Python runs this.

It reads the chart's values. Its arguments are the chart's hub config, and `roles` or `pages`.
"""

import asyncio
import base64
import json
import sys
import tempfile
from pathlib import Path
from unittest.mock import AsyncMock, Mock
from urllib.parse import urlsplit

from build_pods import configured, write_files
from jupyterhub.app import JupyterHub

GROUPS = {"developer": ["/developer"], "admin": ["/admin"], "outsider": ["/other"]}


def keycloak(name):
    """Return what answers in Keycloak's place."""
    answers = {
        "token": {"access_token": "granted", "refresh_token": "again", "token_type": "Bearer"},
        "userinfo": {"sub": "id", "preferred_username": name, "groups": GROUPS[name]},
        "clients": [{"clientId": "jupyterhub", "id": "uuid"}],
        "composite": [{"id": "sharing"}],
        "sharing": {"name": "sharing"},
    }
    return AsyncMock(side_effect=lambda url, *_, **__: answers[Path(urlsplit(url).path).name])


def names(model):
    return sorted(role["name"] for role in model["roles"]) if isinstance(model, dict) else model


async def roles(values, chart_config, _):
    config = configured(values, chart_config, ["04"])
    authenticator, found = config.JupyterHub.authenticator_class(config=config), {}
    state = base64.urlsafe_b64encode(b'{"code_verifier": "verifier"}')
    callback = Mock(get_argument=lambda *_: "code", get_state_cookie=lambda: state)
    for name in GROUPS:
        authenticator.httpfetch = keycloak(name)
        model = await authenticator.get_authenticated_user(callback, None)
        found[name] = {"at sign-in": names(model)}
        if model:
            user = Mock(get_auth_state=AsyncMock(return_value=model["auth_state"]))
            found[name]["after a refresh"] = names(await authenticator.refresh_user(user))
    return {"roles": found, "refresh_seconds": authenticator.auth_refresh_age}


async def pages(values, chart_config, folder):
    values["custom"]["templates"] = str(Path(folder, Path(values["custom"]["templates"]).name))
    given = configured(values, chart_config, ["01"]).JupyterHub
    hub = JupyterHub(template_paths=given.template_paths)
    hub.db = hub.hub = hub.proxy = hub.oauth_provider = hub.eventlog = Mock(base_url="/hub/")
    hub.init_tornado_settings()
    variables = {"static_url": lambda path, **_: path, "base_url": "/hub/", **given.template_vars}
    templates = hub.tornado_settings["jinja2_env_sync"]
    return {
        "login": templates.get_template("login.html").render(login_service="K", **variables),
        "error": templates.get_template("error.html").render(**variables),
    }


async def main():
    values, chart_config = json.load(sys.stdin), Path(sys.argv[1]).read_text()
    with tempfile.TemporaryDirectory() as folder:
        write_files(values, folder)
        ask = {"roles": roles, "pages": pages}[sys.argv[2]]
        json.dump(await ask(values, chart_config, folder), sys.stdout)


if __name__ == "__main__":
    asyncio.run(main())
