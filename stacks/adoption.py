"""What the program does for a deployment that Nebari made."""

import os
from pathlib import Path

import pulumi

from repot.components.kit.saved import SavedFiles
from repot.config import Config
from repot.config.lock import Adoption, Record
from repot.config.saved import read_saved
from repot.errors import RepotError
from repot.model.outputs import CUTOVER_VARIABLE
from repot.stacks.upstream import given_files, is_planning


def require_taken_over(config: Config, adoption: Adoption, stored: Record | None) -> None:
    """Stop plain `pulumi` until the driver has taken this stack from Nebari."""
    if is_planning():
        return
    status = stored.status if stored else None
    if status == "held":
        raise RepotError(
            f"The stack {pulumi.get_stack()} is held: it runs Nebari {adoption.nebari_version}'s "
            "software, which an update would restart. `repot upgrade release` moves it on."
        )
    if status == "imported" and not os.environ.get(CUTOVER_VARIABLE):
        raise RepotError(
            f"The stack {pulumi.get_stack()} is imported, and its cutover is pending. Add "
            "`managed_by: repot` to the config, and run `repot deploy` once."
        )
    if config.managed_by is None:
        raise RepotError("Put `managed_by: repot` back in the config. It keeps Nebari out.")


def declare_saved_files(config_path: Path, adoption: Adoption, stage: str) -> dict[str, str]:
    texts = read_saved(given_files(config_path), adoption.files, stage)
    if texts:
        SavedFiles("saved-files", texts)
    return texts
