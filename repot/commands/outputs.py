"""Reads the stacks' outputs from state."""

from typing import Any

from repot.config.lock import RECORD_OUTPUT
from repot.config.path import DEFAULT_CONFIG, ConfigPath
from repot.deployment.open import open_deployed
from repot.engine.events import OnEvent
from repot.model.properties import mask
from repot.model.stages import STAGES


def outputs(
    config: ConfigPath = DEFAULT_CONFIG, *, on_event: OnEvent | None = None
) -> dict[str, dict[str, Any]]:
    """Return what each stage exports, with secrets masked."""
    states = open_deployed(config, on_event).backend.states
    return {
        stage: {k: mask(v) for k, v in states[stage].outputs.items() if k != RECORD_OUTPUT}
        for stage in STAGES
    }
