"""Helm releases from either side, as a chart and the values that it got."""

from contextlib import suppress

import yaml
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from repot.config.limits import MAX_DEPTH, MAX_VALUES, line_past_limits
from repot.errors import RepotError
from repot.model.properties import Properties
from repot.model.values import merge_values, nested
from repot.tfstate.resources import LegacyResource

RELEASE = "kubernetes:helm.sh/v3:Release"
# An attribute of our own. `helm upgrade` by hand, or by `nebari upgrade`, bypasses the state.
LIVE_VALUES = "live values"
DEFAULT_TIMEOUT = 300


def comparable(old: LegacyResource, ours: Properties) -> tuple[Properties, Properties]:
    stored = old.attributes
    theirs = {
        "chart": f"{stored['repository']}/{stored['chart']}",
        "version": stored["version"],
        "timeout": stored["timeout"],
        "wait": stored["wait"],
        "values": values_of(old),
    }
    repository = ours.get("repositoryOpts", {}).get("repo")
    return theirs, {
        "chart": f"{repository}/{ours['chart']}" if repository else ours["chart"],
        "version": ours["version"],
        "timeout": ours.get("timeout", DEFAULT_TIMEOUT),
        "wait": not ours.get("skipAwait"),
        "values": ours.get("values") or {},
    }


def values_of(old: LegacyResource) -> Properties:
    stored = old.attributes
    if LIVE_VALUES in stored:
        return dict(stored[LIVE_VALUES])
    documents = [_parsed(old, text) for text in stored["values"] or ()]
    settings = [*(stored["set"] or ()), *(stored["set_sensitive"] or ())]
    return merge_values(*documents, *(nested(each["name"], each["value"]) for each in settings))


def _parsed(old: LegacyResource, text: str) -> Properties:
    with suppress(yaml.YAMLError, YAMLError, ValueError):  # Their messages would quote the values.
        if not line_past_limits(text) and isinstance(
            values := YAML(typ="safe").load(text) or {}, dict
        ):
            return values
    raise RepotError(
        f"The Helm values of {old.address} in Nebari's state cannot be read. They must be a YAML "
        f"mapping at most {MAX_DEPTH} levels deep, of at most {MAX_VALUES:,} keys and values with "
        "aliases expanded."
    )
