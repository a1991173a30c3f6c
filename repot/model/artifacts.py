"""The images and charts that a resource's inputs name."""

import base64
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from repot.model.chart_images import CHART_IMAGES, chart_images
from repot.model.images import images_in_text, qualified
from repot.model.properties import Properties
from repot.model.releases import ChartPin

_RELEASE, _SECRET = "kubernetes:helm.sh/v3:Release", "kubernetes:core/v1:Secret"
# Not an unknown value, nor a template that KubeSpawner or Helm fills in.
_REFERENCE = re.compile(r"[a-z0-9][\w./:@-]*")
# Values that hold containers as YAML or Python text.
_TEXTS = ("extraConfig", "extraContainers", "extraInitContainers")


def chart_of(type_: str, inputs: Properties) -> ChartPin | None:
    if type_ != _RELEASE:
        return None
    repository, _, name = inputs["chart"].rpartition("/")
    return ChartPin(repository or inputs["repositoryOpts"]["repo"], name, inputs["version"])


def images_of(type_: str, inputs: Properties) -> set[str]:
    """Return the images that a resource runs.

    A chart that is not ours gives none, since its `image` key may hold a part of a name.
    """
    pin, found = chart_of(type_, inputs), []
    if pin and (pin.name, pin.version) in CHART_IMAGES:
        values = inputs.get("values") or {}
        found = [*chart_images(pin.name, pin.version, values), *_named(values)]
    elif type_ == _SECRET:
        found = _of_dask(inputs)
    elif not pin and type_.startswith("kubernetes:"):
        found = list(_named(inputs))
    return _references(found)


def images_within(settings: Any) -> set[str]:
    return _references(list(_named(settings)))


def _of_dask(secret: Properties) -> list[str]:
    """Return the images in Dask Gateway's settings, if this Secret has them and they are known."""
    try:
        settings = json.loads(base64.b64decode(secret["data"]["config.json"], validate=True))
        return ["{name}:{tag}".format(**settings["cluster-image"]), *_named(settings["profiles"])]
    except (LookupError, TypeError, ValueError):
        return []


def _references(texts: list[str]) -> set[str]:
    return {qualified(each) for each in texts if _REFERENCE.fullmatch(each)}


def _named(data: Any, is_text: bool = False) -> Iterator[str]:
    if isinstance(data, str) and is_text:
        yield from images_in_text(data)
    elif isinstance(data, list):
        yield from (found for item in data for found in _named(item, is_text))
    elif isinstance(data, Mapping) and data.get("imagePullPolicy") != "Never":
        for key, value in data.items():
            if key == "image" and isinstance(value, str):
                yield value
            elif key == "init-images":
                yield from value.values()
            else:
                yield from _named(value, is_text or key in _TEXTS)
