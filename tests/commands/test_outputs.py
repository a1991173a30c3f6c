"""`repot outputs`."""

import repot
from repot.model.stages import STAGES


def test_every_stack_is_listed_and_no_generated_secret(platform):
    outputs = repot.outputs(platform.config)

    assert (tuple(outputs), outputs["addons"]["namespace"]) == (STAGES, "dev")
    assert not [label for label, value in platform.secrets().items() if value in str(outputs)]
