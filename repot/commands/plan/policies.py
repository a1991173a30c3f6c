"""Runs policy packs on a stack that has no resources yet, and turns violations into refusals."""

import secrets
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from repot.deployment.deployment import Deployment
from repot.deployment.passphrase import PASSPHRASE, PASSPHRASE_VARIABLE, passphrase_environment
from repot.engine.policies import PolicyError
from repot.engine.project import Project
from repot.engine.pulumi_engine import PulumiEngine
from repot.engine.stack_files import has_secrets, key_in, own_project, read_yaml, stack_file
from repot.guard.plan import Refusal
from repot.model.properties import urn_name
from repot.state.stack_state import StackState


def check_new_stack(deployment: Deployment, stage: str, planned: str, packs: Sequence[str]) -> None:
    """Raise `PolicyError` if a stack's first update would break a policy.

    The preview runs in a store of its own, since the deployment's may not have been made yet.
    """
    backend, own = deployment.backend, own_project(deployment.path)
    name = backend.name(stage)
    settings = read_yaml(stack_file(own, name)) if own else {}
    environment = {PASSPHRASE_VARIABLE: secrets.token_urlsafe(32)}
    if key_in(settings):
        environment = passphrase_environment(backend.deployment)
    with tempfile.TemporaryDirectory(prefix="repot-") as scratch:
        project = Project(deployment.path, f"file://{scratch}", environment, Path(scratch, "trial"))
        project.program = own
        if own and (key_in(settings) or not has_secrets(settings)):
            with suppress(FileNotFoundError):
                shutil.copy(stack_file(own, name), project.directory)
        provider = key_in(settings).get("secretsprovider", PASSPHRASE)
        engine = PulumiEngine(project, deployment.emit)
        engine.require_installed()
        engine.create_stack(name, provider)
        stack = engine.stack(name, backend.redact, hide=backend.redact)
        stack.set_policy_packs(packs)
        stack.preview(StackState(), planned, refresh=False)


def refusals(stack: str, error: PolicyError) -> list[Refusal]:
    return [
        Refusal(
            label=urn_name(each.urn) if each.urn else stack,
            holds="",
            urn=each.urn,
            fate="forbidden",
            kind="policy",
            detail=f"{each.policy}: {each.message}",
        )
        for each in error.violations
    ]
