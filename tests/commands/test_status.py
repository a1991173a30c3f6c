"""`repot status`."""

import repot
from repot.model.stages import STAGES


def test_stack_with_an_operation_under_way_is_unfinished(platform):
    stored = platform.checkpoint("storage")
    stored["pending_operations"] = [{"type": "creating", "resource": stored["resources"][-1]}]

    stacks = repot.status(platform.config, checks=False).stacks

    others = {each.stack: each.condition for each in stacks if each.condition != "deployed"}
    assert (len(stacks), others) == (len(STAGES), {"demo-dev.storage": "unfinished"})
