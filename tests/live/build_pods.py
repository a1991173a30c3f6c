"""Builds each user's pod with the real KubeSpawner. The hub's own Python runs this.

It reads a list of the chart's values, and prints for each the pod of every combination of choices.
Its arguments are the chart's hub config and, if it is not ada, the user's name.
"""

import asyncio
import json
import os
import sys
import tempfile
from functools import reduce
from itertools import product
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import AsyncMock, Mock

from kubernetes_asyncio.client import ApiClient
from kubespawner import KubeSpawner
from traitlets.config import Config


def write_files(values, folder):
    """Put the hub's files in a folder, as the chart would mount them, and import from there."""
    for file in values["hub"]["extraFiles"].values():
        path = Path(folder, *Path(file["mountPath"]).parts[-2:])
        path.parent.mkdir(exist_ok=True)
        path.write_text(file["stringData"])
    sys.path.insert(0, folder)
    os.environ["POD_IP"] = "127.0.0.1"


def configured(values, chart_config, numbers=("02", "03")):
    """Return the hub's config, as the chart's own code and then our snippets leave it."""

    def get_config(key, default=None):
        found = reduce(lambda block, part: (block or {}).get(part), key.split("."), values)
        return default if found is None else found

    sys.modules["z2jh"] = SimpleNamespace(get_config=get_config)
    snippets = values["hub"]["extraConfig"]
    values["hub"]["extraConfig"] = {k: v for k, v in snippets.items() if k[:2] in numbers}
    names = {"c": Config()}
    exec(chart_config, names)
    return names["c"]


async def build(config, options):
    name = sys.argv[2] if sys.argv[2:] else "ada"
    claims = {"preferred_username": name, "groups": ["/developer"]}
    state = {"oauth_user": claims, "groups_with_permission_to_mount": ["/developer"]}
    user = Mock(id=1, url=f"/user/{name}/", escaped_name=name, groups=[])
    user.name, user.get_auth_state = name, AsyncMock(return_value=state)
    hub = Mock(api_url="http://hub:8081/hub/api", base_url="/hub/", public_host="")
    spawner = config.JupyterHub.spawner_class(config=config, user=user, hub=hub, _mock=True)
    spawner.user_options = options
    try:
        await spawner.load_user_options()
        async with ApiClient() as api:
            pod = api.sanitize_for_serialization(await spawner.get_pod_manifest())
    except Exception as error:
        return {"options": options, "error": repr(error)}
    finally:
        await spawner.api.api_client.close()
    return {"options": options, "pod": pod}


async def pods_of(values, chart_config):
    config, built = configured(values, chart_config), []
    for profile in values["custom"]["profiles"]:
        slug = profile.get("slug") or profile["display_name"].lower()
        options = profile["profile_options"]
        for chosen in product(*([None, *it["choices"]] for it in options.values())):
            picked = {name: it for name, it in zip(options, chosen, strict=True) if it}
            built.append(await build(config, {"profile": slug, **picked}))
    return built


async def main():
    cases, chart_config = json.load(sys.stdin), Path(sys.argv[1]).read_text()
    with tempfile.TemporaryDirectory() as folder:
        write_files(cases[0], folder)
        built = [await pods_of(values, chart_config) for values in cases]
    settings = sorted(KubeSpawner.class_trait_names(config=True))
    json.dump({"pods": built, "settings": settings}, sys.stdout)


if __name__ == "__main__":
    asyncio.run(main())
