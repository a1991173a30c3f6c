"""Replays whole stacks in forks of the test process, which has the SDKs loaded already."""

from repot.engine.fork_server import replay
from repot.engine.replay import Request, planned_text
from repot.model.stages import STAGES


def replay_stage(config, stage, outputs, answers=None, lock=None):
    return replay(Request(f"demo-dev.{stage}", config, planned_text(outputs, lock), answers))


def replay_stages(config, answers=None, stages=STAGES, lock=None):
    declared = {}
    for stage in stages:
        declared[stage] = replay_stage(config, stage, exports(declared), answers, lock)
    return declared


def exports(declared):
    return {stage: each.exports for stage, each in declared.items()}


def everything(declared):
    return [resource for stack in declared.values() for resource in stack]
