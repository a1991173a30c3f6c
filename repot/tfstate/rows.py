"""Import rows, which say what resource of Nebari's a Pulumi type stands for."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from repot.model.properties import Properties
from repot.tfstate.resources import LegacyResource


@dataclass(frozen=True)
class Translation:
    """How to read Nebari's resources for a Pulumi provider that does not wrap the Terraform one."""

    # What that provider would hold, had it made the resource. Those that are also inputs are
    # compared with ours.
    outputs: Callable[[LegacyResource], Properties]
    id: Callable[[LegacyResource], str] | None = None  # Nebari's own, unless given.
    # From our inputs, what the provider keeps among the outputs for its own use.
    private: Callable[[Properties], Properties] | None = None
    # Its refresh applies to the inputs whatever differs between the stored and the live outputs.
    refreshes_inputs: bool = False


@dataclass(frozen=True)
class Row:
    """How to find and read the Terraform resource that one Pulumi type stands for.

    All fields are in Pulumi's spelling, dotted where they are nested.
    """

    terraform: str
    identity: Sequence[str]  # The fields that say which real thing this is.
    # What state holds although Nebari never set it: the service's choices, and provider defaults.
    computed: Sequence[str] = ()
    defaults: Mapping[str, Any] = field(default_factory=dict)
    # A prefix that the provider demands of a field, and leaves out of state.
    stored_without: Mapping[str, str] = field(default_factory=dict)
    # Outputs that an older provider's state lacks, and that no API reports.
    assumed: Mapping[str, Any] = field(default_factory=dict)
    # For what Nebari's CLI made outside state: its ID, from our inputs. A refresh verifies it.
    outside_state: Callable[[Mapping[str, Any]], str] | None = None
    schema_version: int = 0  # Of a resource that is in no state of Nebari's.
    translation: Translation | None = None
