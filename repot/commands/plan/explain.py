"""Gives steps and refusals the config keys behind them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

from repot.deployment.deployment import Deployment
from repot.deployment.last_applied import last_applied_configs
from repot.engine.replay import Replayer
from repot.guard.explain import with_keys
from repot.guard.last_applied import former_configs, suspected_configs
from repot.guard.plan import Refusal, Step
from repot.model.properties import Properties


def explained(
    deployment: Deployment,
    replayer: Replayer,
    steps: Sequence[Step],
    refusals: Sequence[Refusal],
    renamed: Mapping[str, str],
    everything: bool,
) -> tuple[list[Step], list[Refusal]]:
    """Return the steps and refusals with their config keys.

    `renamed` leads from a refusal's URN to its step's.
    """
    config, states = deployment.resolved, deployment.backend.states
    notes = last_applied_configs(deployment)
    # No edit makes data go missing.
    caused = {renamed.get(each.urn, each.urn) for each in refusals if each.fate != "missing"}
    has_shrunk = any(each.fate == "shrunk" for each in refusals)

    def likeliest(stage: str) -> Iterator[Properties]:
        return islice(former_configs(stage, config, notes, states["services"]), 1)

    def every(stage: str) -> Iterator[Properties]:
        yield from former_configs(stage, config, notes, states["services"])
        yield from suspected_configs(config, states["services"], has_shrunk)

    refused = [step for step in steps if step.urn in caused]
    others = [step for step in steps if step.urn not in caused and (everything or step.data)]
    others = others if everything else [step for step in others if step.op != "create"]
    found = {
        step.urn: step.keys
        for chosen, former in ((refused, every), (others, likeliest))
        for step in with_keys(chosen, config, states, replayer, former)
    }
    return (
        [replace(step, keys=found.get(step.urn, ())) for step in steps],
        [
            replace(it, keys=it.keys or found.get(renamed.get(it.urn, it.urn), ()))
            for it in refusals
        ],
    )
