"""Judges each profile, with each of its choices, as KubeSpawner and Dask Gateway will."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice, product
from typing import Any

from repot.config.findings import Finding
from repot.config.keys import KeyPath
from repot.config.placement import Placement
from repot.config.pod_checks import PlatformParts, Pod, Setting, cannot_start, items, pod_findings
from repot.config.problems import nearest
from repot.config.profile_values import DASK_ROLES, OVERRIDE, dask_profiles, server_profiles
from repot.config.profiles import JupyterLabProfile
from repot.config.root import Config
from repot.model.amounts import as_number
from repot.model.machines import Machine
from repot.model.profile_settings import CLUSTER_SETTINGS, SERVER_SETTINGS, Kind
from repot.model.values import value_at

_MOST_COMBINATIONS = 500  # Of one profile's choices. Past that, each choice is also tried alone.
_CHART = ("jupyterhub", "overrides")
_UNTIL_OWN_CODE = "until `repot upgrade pod-code` replaces Nebari's code"

IN_SERVERS = PlatformParts(
    volumes=(
        *("home", "skel", "conda-store", "git-clone-update", "dask-etc", "etc-ipython"),
        *("etc-jupyter", "jupyterlab-page-config", "jupyterlab-settings"),
    ),
    folders=(
        *("/home/{username}", "/etc/dask", "/etc/ipython", "/etc/jupyter"),
        "/etc/jupyter/labconfig",
        "/opt/conda/envs/default/share/jupyter/lab/settings",
    ),
    containers=(
        *("notebook", "firewall", "initialize-home-mount", "initialize-shared-mounts"),
        *("initialize-conda-store-mounts", "pre-populate-git-repos"),
    ),
)
IN_NEWEST_SERVERS = replace(
    IN_SERVERS,
    volumes=(*IN_SERVERS.volumes, "account"),
    folders=(*IN_SERVERS.folders, "/etc/passwd", "/etc/group"),
)
_IN_DASK_PODS = PlatformParts(
    volumes=("home", "conda-store", "dask-credentials"),
    folders=("/etc/dask-credentials",),
    containers=("firewall", "dask-scheduler", "dask-worker"),
)
# The platform's own values for these prevail.
_SET_FOR_SERVERS = (
    *("uid", "gid", "fs_gid", "notebook_dir", "working_dir", "extra_container_config.workingDir"),
    *(f"environment.{name}" for name in ("HOME", "SHELL", "NB_UMASK", "PIP_REQUIRE_VIRTUALENV")),
)
_POST_START = "lifecycle_hooks.postStart"
_SET_IN_CHART = ("uid", "fsGid", "lifecycleHooks.postStart")
_SET_FOR_DASK = ("scheduler_cmd", "worker_cmd", "environment.HOME", "environment.CONDA_ENVIRONMENT")
# Each of the chart's values under `singleuser` that sets a KubeSpawner setting.
_FROM_CHART = {
    "cpu.guarantee": "cpu_guarantee",
    "cpu.limit": "cpu_limit",
    "memory.guarantee": "mem_guarantee",
    "memory.limit": "mem_limit",
    "extraResource.guarantees": "extra_resource_guarantees",
    "extraResource.limits": "extra_resource_limits",
    "nodeSelector": "node_selector",
    "extraTolerations": "tolerations",
    "initContainers": "init_containers",
    "extraContainers": "extra_containers",
    "extraPodConfig": "extra_pod_config",
    "storage.extraVolumes": "volumes",
    "storage.extraVolumeMounts": "volume_mounts",
}
_SHAPES: dict[Kind, tuple[Any, str]] = {
    "text": (str | None, "text, in quotes if it looks like a number"),
    "number": (int | float | None, "a number"),
    "switch": (bool | None, "true or false"),
    "list": (list, "a list"),
    "mapping": (dict, "a mapping of keys to values"),
    "any": (object, ""),
}

Layer = dict[str, Setting]  # KubeSpawner's settings from one place in the config.


def profile_findings(
    config: Config, machines: Mapping[str, Machine] | None = None, has_own_code: bool = True
) -> list[Finding]:
    """Return what keeps a profile from starting, and what has no effect in one. All are warnings.

    `machines` has sizes from the cloud. Without `has_own_code`, the pods still run Nebari's.
    """
    judge = _Judge(config, Placement(config, machines), has_own_code)
    return list(dict.fromkeys(chain(_clashing_names(config), judge.servers(), judge.clusters())))


class _Judge:
    def __init__(self, config: Config, placement: Placement, has_own_code: bool) -> None:
        self._config, self._placement, self._has_own_code = config, placement, has_own_code
        self._overrides = config.jupyterhub.overrides

    def servers(self) -> Iterator[Finding]:
        written = [each.model_dump() for each in self._config.profiles.jupyterlab]
        chart = Setting((*_CHART, "singleuser"), self._overrides.get("singleuser"))
        yield from _overwritten(chart, _SET_IN_CHART)
        for index, profile in enumerate(
            server_profiles(self._config) if self._has_own_code else written
        ):
            path = ("profiles", "jupyterlab", index)
            own, options = _blocks(path, profile)
            own_as_written, options_as_written = _blocks(path, written[index])
            yield from _overwritten(own_as_written, _SET_FOR_SERVERS)
            for block in (own_as_written, *chain(*options_as_written)):
                yield from _overwritten(block, [_POST_START])
            for block in (own, *chain(*options)):
                yield from self._settings(block, SERVER_SETTINGS)
                yield from self._replaced_lists(block, is_choice=block is not own)
            yield from self._combinations(path, own, options)

    def clusters(self) -> Iterator[Finding]:
        written = self._config.profiles.model_dump(mode="json")["dask_worker"]
        for name, settings in (
            dask_profiles(self._config) if self._has_own_code else written
        ).items():
            block = Setting(("profiles", "dask_worker", name), settings)
            yield from self._settings(block, CLUSTER_SETTINGS)
            yield from _overwritten(block, _SET_FOR_DASK)
            for role in DASK_ROLES:
                yield from pod_findings(self._dask_pod(block, role), self._placement, _IN_DASK_PODS)

    def _settings(self, block: Setting, kinds: Mapping[str, Kind]) -> Iterator[Finding]:
        for key, value in block.value.items():
            path, kind = (*block.path, key), kinds.get(key)
            if kind is None:
                yield _unknown(path, value, kinds)
            elif kind in _SHAPES:
                if not isinstance(value, _SHAPES[kind][0]):
                    yield cannot_start(path, f"must be {_SHAPES[kind][1]}")
            elif value is not None and not _is_amount(value, kind):
                rule = "a number of cores" if kind == "cores" else "an amount such as 8G or 512M"
                more = "" if self._has_own_code else f", spelled just so {_UNTIL_OWN_CODE}"
                yield cannot_start(path, f"must be {rule}{more}")

    def _replaced_lists(self, block: Setting, is_choice: bool) -> Iterator[Finding]:
        if value_at(block.value, "extra_pod_config.containers") is not None:
            message = "would replace the server itself; use `extra_containers`"
            yield cannot_start((*block.path, "extra_pod_config", "containers"), message)
        if self._has_own_code:
            return
        lists = ("extra_pod_config.volumes", "extra_container_config.volumeMounts")
        for key in (*lists, "init_containers") if is_choice else ():
            if value_at(block.value, key) is not None:
                message = f"would take the home directory away {_UNTIL_OWN_CODE}; run that first"
                yield cannot_start((*block.path, *key.split(".")), message)
        for key in block.value.keys() & {"volumes", "volume_mounts"}:
            yield Finding((*block.path, key), f"has no effect {_UNTIL_OWN_CODE}", warning=True)

    def _combinations(
        self, path: KeyPath, own: Setting, options: Sequence[Sequence[Setting]]
    ) -> Iterator[Finding]:
        """Judge the pod of each combination of choices.

        A fault is an error only where a choice, or the profile, starts in no combination at all.
        """
        listed = [[it for it in choices if "unlisted_choice" not in it.path] for choices in options]
        listed = [choices for choices in listed if choices]
        usual = [choices[0] for choices in listed]
        tried = list(islice(product(*listed), _MOST_COMBINATIONS))
        for position, choices in enumerate(listed):
            tried += [(*usual[:position], it, *usual[position + 1 :]) for it in choices]
        shared = [self._chart_layer(), _layer(own)]
        results, starting = [], set()
        for chosen in tried:
            pod = self._server_pod(path, [*shared, *map(_layer, chosen)])
            ours = IN_NEWEST_SERVERS if self._config.release == "2027.1" else IN_SERVERS
            found = list(pod_findings(pod, self._placement, ours))
            results.append(({path, *(it.path for it in chosen)}, found))
            if not any(each.is_error_if_new for each in found):
                starting |= results[-1][0]
        # The operator's own Python can change anything in a pod.
        is_foreseeable = not value_at(self._overrides, "hub.extraConfig")
        for parts, found in results:
            is_hopeless = is_foreseeable and not parts <= starting
            for each in found:
                yield each if is_hopeless else replace(each, is_error_if_new=False)

    def _chart_layer(self) -> Layer:
        layer = {}
        for key, name in _FROM_CHART.items():
            if (value := value_at(self._overrides, f"singleuser.{key}")) is not None:
                layer[name] = Setting((*_CHART, "singleuser", *key.split(".")), value)
        traits = ("hub", "config", "KubeSpawner")
        return layer | _layer(
            Setting((*_CHART, *traits), value_at(self._overrides, ".".join(traits)))
        )

    def _server_pod(self, path: KeyPath, layers: Sequence[Layer]) -> Pod:
        def last(key: str, default: Any) -> Setting:
            found = next((it[key] for it in reversed(layers) if key in it), Setting((), default))
            return found if found.value else Setting(found.path, None)  # Zero means none.

        def merged(key: str) -> Layer:
            entries: Layer = {}
            for layer in layers:
                entries |= _layer(layer[key]) if key in layer else {}
            return entries

        def joined(key: str, block: str = "", *spellings: str) -> list[Setting]:
            found = []
            for layer in layers:
                found += _listed(layer[key]) if key in layer else []
                found += items(layer[block], *spellings) if block in layer else []
            return found

        resources = {
            "cores": (last("cpu_guarantee", 1), last("cpu_limit", 1)),
            "memory": (last("mem_guarantee", "1G"), last("mem_limit", "1G")),
        }
        least, most = merged("extra_resource_guarantees"), merged("extra_resource_limits")
        for name in least | most:
            absent = Setting((), None)
            resources.setdefault(name, (least.get(name, absent), most.get(name, absent)))
        pod, container = "extra_pod_config", "extra_container_config"
        files = [Setting((), {"name": "files"})]
        has_files = value_at(self._overrides, "singleuser.extraFiles")
        selector = merged(pod).get("nodeSelector")  # This one replaces the others.
        return Pod(
            path=path,
            resources=resources,
            selector=_layer(selector)
            if selector
            else self._default("user") | merged("node_selector"),
            tolerations=self._tolerated("user") + joined("tolerations", pod, "tolerations"),
            volumes=(files if has_files else []) + joined("volumes", pod, "volumes"),
            mounts=joined("volume_mounts", container, "volumeMounts", "volume_mounts"),
            containers=joined("init_containers", pod, "initContainers", "init_containers")
            + _listed(last("extra_containers", None)),
        )

    def _dask_pod(self, block: Setting, role: str) -> Pod:
        settings = _layer(block)

        def own(key: str, default: Any = None) -> Setting:
            return settings.get(f"{role}_{key}", Setting((), default))

        pod = own("extra_pod_config")
        selector = _layer(pod).get("nodeSelector")
        return Pod(
            path=block.path,
            resources={
                "cores": (own("cores", 1), own("cores_limit", 1)),
                "memory": (own("memory", "2G"), own("memory_limit", "2G")),
            }
            | _dask_gpus(own("extra_container_config")),
            selector=_layer(selector) if selector else self._default("worker"),
            tolerations=self._tolerated("worker") + items(pod, "tolerations"),
            volumes=items(pod, "volumes"),
            mounts=items(own("extra_container_config"), "volumeMounts"),
            containers=items(pod, "initContainers", "containers"),
        )

    def _default(self, role: str) -> Layer:
        return {key: Setting((), it) for key, it in self._placement.default_selector(role).items()}

    def _tolerated(self, role: str) -> list[Setting]:
        return [Setting((), each) for each in self._placement.default_tolerations(role)]


def _blocks(path: KeyPath, profile: Mapping[str, Any]) -> tuple[Setting, list[list[Setting]]]:
    """Return a profile's own settings, and each option's choices with the default first."""
    options = []
    for name, option in profile["profile_options"].items():
        place = (*path, "profile_options", name)
        ordered = sorted(option["choices"].items(), key=lambda pair: not pair[1]["default"])
        choices = [Setting((*place, "choices", key, OVERRIDE), it[OVERRIDE]) for key, it in ordered]
        if unlisted := option.get("unlisted_choice"):
            # What the user types is not known yet.
            known = {k: v for k, v in unlisted[OVERRIDE].items() if "{value}" not in str(v)}
            typed = {k: v for k, v in unlisted[OVERRIDE].items() if k not in SERVER_SETTINGS}
            choices.append(Setting((*place, "unlisted_choice", OVERRIDE), known | typed))
        options.append(choices)
    return Setting((*path, OVERRIDE), profile[OVERRIDE] or {}), options


def _layer(block: Setting) -> Layer:
    entries = block.value if isinstance(block.value, dict) else {}
    return {key: Setting((*block.path, key), value) for key, value in entries.items()}


def _listed(setting: Setting) -> list[Setting]:
    listed = setting.value if isinstance(setting.value, list) else []
    return [
        Setting((*setting.path, index), item if isinstance(item, dict) else {})
        for index, item in enumerate(listed)
    ]


def _dask_gpus(container: Setting) -> dict[str, tuple[Setting, Setting]]:
    absent = Setting((), None)
    bounds = _layer(_layer(container).get("resources", absent))
    least, most = (_layer(bounds.get(key, absent)) for key in ("requests", "limits"))
    return {it: (least.get(it, absent), most.get(it, absent)) for it in least | most if "/" in it}


def _is_amount(value: Any, kind: Kind) -> bool:
    return as_number(value) is not None and not (kind == "cores" and isinstance(value, str))


def _unknown(path: KeyPath, value: Any, kinds: Mapping[str, Kind]) -> Finding:
    typed = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", str(path[-1]))
    # A block that belongs to another program holds the settings that were meant.
    inner = [key for key in value if key in kinds] if isinstance(value, dict) else []
    if meant := nearest(typed, kinds):
        advice = f"did you mean {meant}?"
    else:
        advice = f"write {inner[0]} in its place" if inner else "remove it"
    is_server = kinds is SERVER_SETTINGS
    program = "KubeSpawner" if is_server else "Dask Gateway"
    if is_server and isinstance(value, dict):
        return cannot_start(path, f"is no setting of {program}, which would fail on it; {advice}")
    return Finding(path, f"has no effect, as {program} has no such setting; {advice}", warning=True)


def _overwritten(block: Setting, keys: Sequence[str]) -> Iterator[Finding]:
    for key in keys:
        if value_at(block.value, key) is not None:
            message = "has no effect, as the platform sets that itself; remove it"
            yield Finding((*block.path, *key.split(".")), message, warning=True)


def _clashing_names(config: Config) -> Iterator[Finding]:
    slugs = list(map(_slug, config.profiles.jupyterlab))
    positions: dict[str, list[int]] = {}
    for index, slug in enumerate(slugs):
        positions.setdefault(slug, []).append(index)
    for index, profile in enumerate(config.profiles.jupyterlab):
        path = ("profiles", "jupyterlab", index, "slug" if profile.slug else "display_name")
        others = [each for each in positions[slugs[index]][:2] if each != index]
        if not slugs[index]:
            message = "has no letter or digit, so picking it starts the default; give it a `slug`"
            yield cannot_start(path, message)
        elif others:
            message = (
                f"gives the same slug as the profile at position {others[0]}, so a user who picks "
                "one may get the other; rename it, or give it a `slug` of its own"
            )
            yield cannot_start(path, message)


def _slug(profile: JupyterLabProfile) -> str:
    """Return the short form of its name by which KubeSpawner knows a profile."""
    letters = unicodedata.normalize("NFKD", profile.display_name.lower())
    unaccented = "".join(each for each in letters if not unicodedata.combining(each))
    return profile.slug or "-".join(re.findall(r"[^\W_]+", unaccented))
