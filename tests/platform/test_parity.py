"""Our pod code and Nebari's own, run in turn by the same servers for the same people."""

import base64
import json
from contextlib import contextmanager
from fnmatch import fnmatchcase

import pytest
from kubernetes import client
from packaging.version import Version

from tests.platform.visiting import NAMESPACE
from tools.legacy.release import Nebari
from tools.platform.environments import database_url
from tools.sandbox.databases.programs import postgres
from tools.toolchain.programs import run

pytestmark = [pytest.mark.live, pytest.mark.full]

SERVICES = "kubernetes_services/template/modules/kubernetes/services"
NEBARIS = Nebari(Version("2025.10.1")).templates / SERVICES
# None is in a subgroup, which Nebari knows by the last segment of its path.
SERVERS = [("ada", "small"), ("ada", "large"), ("cy", "granted")]
# Drawn anew for each pod.
DRAWN = ("JUPYTERHUB_API_TOKEN", "JPY_API_TOKEN")
# Where the two may differ, and why.
POD_FIXES = {
    "initContainers.*.command": "Names are arguments, which no shell parses.",
    "containers.*.lifecycle.postStart.exec.command": "Likewise, and users' files are kept.",
    "initContainers.firewall.*": "NFS and the metadata address are closed.",
    "initContainers.*.securityContext.*": "No container can get around the firewall.",
    "containers.*.volumeMounts./home/conda/*.readOnly": "Nobody can alter an environment.",
    "containers.*.args": "Servers do not log at the level of debugging.",
    "containers.*.env.CONDA_STORE_*": "The token could view every user's environments.",
    "containers.*.env.*_CA_BUNDLE.*": "Users' programs trust the platform's certificate.",
    "containers.*.env.SSL_CERT_FILE.*": "Likewise.",
}
DASK_FIXES = {
    "*.cluster_max_workers": "One user cannot take every node.",
    "*_extra_container_config.securityContext.fsGroup": "No container has that field.",
    "*_extra_container_config.securityContext.allowPrivilegeEscalation": "None is needed.",
    "*_extra_container_config.volumeMounts.*.readOnly": "Nobody can alter an environment.",
    "*_extra_pod_config.initContainers.firewall.*": "NFS and the metadata address are closed.",
}


def flattened(value, path=""):
    """Lists of named things go by name, and mounts by their path."""
    if (
        isinstance(value, list)
        and value
        and all(isinstance(it, dict) and "name" in it for it in value)
    ):
        keys = [each.get("mountPath", each["name"]) for each in value]
        assert len(set(keys)) == len(keys)
        value = dict(zip(keys, value, strict=True))
    if not isinstance(value, dict):
        return {path[1:]: value}
    return {
        k: v for key, item in value.items() for k, v in flattened(item, f"{path}.{key}").items()
    }


def assert_same_but_for(fixes, ours, theirs):
    ours, theirs = flattened(ours), flattened(theirs)
    differing = [path for path in ours | theirs if ours.get(path) != theirs.get(path)]
    fixed = {path: [fix for fix in fixes if fnmatchcase(path, f"*.{fix}")] for path in differing}

    assert {path: (ours.get(path), theirs.get(path)) for path in fixed if not fixed[path]} == {}
    assert {fix for found in fixed.values() for fix in found} == set(fixes)


@contextmanager
def nebaris_hub(site):
    def start_with(values):
        data = {"values.json": base64.b64encode(json.dumps(values).encode()).decode()}
        site.core.patch_namespaced_secret("hub", NAMESPACE, {"data": data})
        site.restart("placeholder=hub", "/hub/api/")

    ours, theirs = site.hub_values(), site.hub_values()
    files = {
        it.name: it.read_text() for it in (NEBARIS / "jupyterhub/files/jupyterhub").glob("0*.py")
    }
    assert files.keys() == ours["hub"]["extraConfig"].keys() - {"00-trust.py"}
    theirs["hub"]["extraConfig"] |= files
    start_with(theirs)
    try:
        yield
    finally:
        start_with(ours)


@contextmanager
def nebaris_file(site, config_map, key, source, *restart):
    def start_with(text):
        site.core.patch_namespaced_config_map(config_map, NAMESPACE, {"data": {key: text}})
        site.restart(*restart)

    ours = site.core.read_namespaced_config_map(config_map, NAMESPACE).data[key]
    start_with((NEBARIS / source).read_text())
    try:
        yield
    finally:
        start_with(ours)


def test_users_get_the_same_pods(site):
    def pods():
        found = {}
        for name, slug in SERVERS:
            pod = site.start(name, slug)
            site.stop(name)
            for each in pod["spec"]["containers"]:
                each["env"] = [it for it in each["env"] if it["name"] not in DRAWN]
            found[f"{name} {slug}"] = pod["spec"] | {"labels": pod["metadata"]["labels"]}
        return found

    ours = pods()
    with nebaris_hub(site):
        theirs = pods()

    assert len(flattened(ours)) > 400
    assert_same_but_for(POD_FIXES, ours, theirs)


def test_users_get_the_same_permissions_in_conda_store(site):
    def permissions():
        run(postgres(11) / "psql", "-Xc", "DELETE FROM namespace_role_mapping_v2", database_url())
        path = "/conda-store/api/v1/permission/"
        answers = {name: site.conda_store(name).get(path).json()["data"] for name in names}
        return {
            name: {place: sorted(held) for place, held in answer["entity_permissions"].items()}
            for name, answer in answers.items()
        }

    names = ("ada", "cy", "dot")
    source = ("conda_store_config.py", "conda-store/config/conda_store_config.py")
    restart = ("role=nebari-conda-store-server", "/conda-store/api/v1/")

    ours = permissions()
    with nebaris_file(site, "conda-store-config", *source, *restart):
        theirs = permissions()

    assert ours == theirs
    assert {name for name in names if "ada/*" in ours[name]} == {"ada", "cy"}
    assert "*/*" in ours["dot"]


def test_users_get_the_same_dask_options_and_clusters(site):
    def cluster(dask):
        chosen = {"profile": "Medium Worker", "environment_vars": {"HOME": "/", "SEED": "1"}}
        made = dask.post("/gateway/api/v1/clusters/", json={"cluster_options": chosen})
        name = made.raise_for_status().json()["name"]
        place = ("gateway.dask.org", "v1alpha1", NAMESPACE, "daskclusters", name.partition(".")[2])
        stored = client.CustomObjectsApi(site.api).get_namespaced_custom_object(*place)
        dask.delete(f"/gateway/api/v1/clusters/{name}")
        return stored["spec"]

    def options():
        found = {"cy": site.dask("cy").get("/gateway/api/v1/options").status_code}
        dask = site.dask("ada")
        form = dask.get("/gateway/api/v1/options").raise_for_status().json()["cluster_options"]
        (profiles,) = (each for each in form if each["field"] == "profile")
        defaults.append(profiles.pop("default"))
        profiles["spec"]["options"].sort()
        found["ada"] = {"form": form, "cluster": cluster(dask)}
        return found

    source = ("dask_gateway_config.py", "dask-gateway/files/gateway_config.py")
    restart = ("app.kubernetes.io/component=dask-gateway-gateway", "/gateway/api/version")

    defaults = []
    ours = options()
    with nebaris_file(site, "nebari-daskgateway-gateway", *source, *restart):
        theirs = options()

    assert_same_but_for(DASK_FIXES, ours, theirs)
    assert defaults == ["Small Worker", "Medium Worker"]  # Nebari's is the first by alphabet.
    offered = site.dask("bob").get("/gateway/api/v1/options").json()["cluster_options"][0]
    assert set(offered["spec"]["options"]) == {
        "nebari-git/nebari-git-dask",
        "science--lab/science--lab-team",
    }
