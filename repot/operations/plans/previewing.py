"""Previews a stack against the live system, even if its providers' settings have changed."""

from contextlib import suppress
from dataclasses import replace

from repot.engine.previews import Preview
from repot.engine.stack import EngineStack
from repot.engine.state import StackState
from repot.errors import EngineError
from repot.model.properties import is_provider, urn_type


def live_preview(stack: EngineStack, state: StackState, planned: str) -> Preview:
    # A refresh uses the stored settings, which may name a domain, context or key that is gone.
    try:
        preview = stack.preview(state, planned)
    except EngineError as error:
        with suppress(EngineError):
            preview = stack.preview(state, planned, refresh=False)
            if providers := _updated_providers(preview):
                return replace(preview, outdated_providers=providers)
        raise error
    # Some services tell a revoked key that there is nothing. The new one is asked in its turn.
    providers = _updated_providers(preview)
    if any(_finds_nothing(each, state, preview) for each in providers):
        unrefreshed = stack.preview(state, planned, refresh=False)
        return replace(unrefreshed, outdated_providers=providers)
    return preview


def _updated_providers(preview: Preview) -> tuple[str, ...]:
    updated = (each.urn for each in preview.changes if each.op == "update")
    return tuple(urn for urn in updated if is_provider(urn_type(urn)))


def _finds_nothing(provider: str, state: StackState, preview: Preview) -> bool:
    own = {urn for urn, it in state.managed.items() if it["provider"].startswith(f"{provider}::")}
    return bool(own) and own.isdisjoint(preview.found)
