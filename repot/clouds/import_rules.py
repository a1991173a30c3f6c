"""What an import needs from each Pulumi package."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from repot.config import Config
from repot.model.properties import Properties
from repot.tfstate.resources import LegacyResource, LegacyState
from repot.tfstate.rows import Row
from repot.tfstate.verdicts import Verdict

Legacy = Sequence[LegacyResource]


@dataclass(frozen=True, kw_only=True)
class ImportRules:
    """How to read a cloud's resources in Nebari's states.

    Each function is asked about every deployment, and answers only for its own cloud's resources.
    A cloud that Nebari never had needs only `rows`, which `repot recover` reads too.
    """

    rows: Mapping[str, Row]  # By Pulumi type.
    cluster_type: str | None = None  # Terraform's, by which a state shows its provider.
    # Returns its part of `Adoption.kept`, which is JSON data with no secret.
    quirks: Callable[[Legacy], dict[str, Any]] = lambda legacy: {}
    # Returns values for `Lock.looked_up`. The cloud might now name other zones or versions.
    looked_up: Callable[[Legacy], dict[str, Any]] = lambda legacy: {}
    # Yields a sentence for each thing that Nebari would destroy or replace, given a config.
    shifted: Callable[[Config, Legacy], Iterable[str]] = lambda config, legacy: ()
    # Returns why a resource that no stack takes needs none.
    skipped_because: Callable[[LegacyResource], str | None] = lambda old: None
    # Yields what a state says of the keys of a config, which is given as plain data.
    verdicts: Callable[[LegacyState, Mapping[str, Any]], Iterable[Verdict]] = lambda *_: ()
    # Returns sets of IDs, by subject, that several stages of one deployment hold.
    shared_ids: Callable[[LegacyState], dict[str, set[str]]] = lambda state: {}
    # Answers a function that the program invokes, given its token and its arguments.
    invoke: Callable[[Legacy, str, Properties], Properties | None] = lambda *_: None
