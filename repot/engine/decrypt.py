"""Opens a state backup whose passphrase is not the stack's present one."""

import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from repot.engine.project import Project
from repot.engine.pulumi_stack import PulumiStack
from repot.errors import EngineError
from repot.model.properties import Properties


def decrypted(exported: Properties, stack: str, passphrases: Iterable[str]) -> Properties | None:
    """Return the backup with its secrets in clear, or None if no passphrase opens it.

    Pulumi takes one passphrase at a time, so this goes through a store of its own.
    """
    for passphrase in passphrases:
        with tempfile.TemporaryDirectory(prefix="repot-") as scratch, suppress(EngineError):
            key = {"PULUMI_CONFIG_PASSPHRASE": passphrase}
            project = Project(Path(scratch, "backup.yaml"), f"file://{scratch}", key)
            project.workspace("passphrase").create_stack(stack)
            opened = PulumiStack(project, stack, lambda _: None, str)
            opened.restore(exported)
            return opened.checkpoint()
    return None
