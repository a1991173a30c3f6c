"""What Google Cloud refuses for its length or form, by its API's reference."""

from collections.abc import Iterator

from repot.model.clouds.gcp import CLUSTER, POOL
from repot.model.limits import Limit, count_limit, text_limits
from repot.model.properties import Properties
from repot.model.values import value_at

_FORM = ("[a-z]([-a-z0-9]*[a-z0-9])?", "lower-case letters, digits and '-', from a letter")
_NAMES = {
    CLUSTER: ("name", 40),
    POOL: ("name", 40),
    "gcp:artifactregistry/repository:Repository": ("repositoryId", 63),
    "gcp:serviceaccount/account:Account": ("accountId", 30),
}


def limits_of(type_: str, inputs: Properties) -> Iterator[Limit]:
    """Yield the limits on one resource."""
    if type_ in _NAMES:
        key, most = _NAMES[type_]
        yield from text_limits(key, inputs.get(key), most, *_FORM)
    if isinstance(tags := value_at(inputs, "nodeConfig.tags"), list):
        yield count_limit("network tags", tags, 63)  # GKE adds one of its own to make 64.
