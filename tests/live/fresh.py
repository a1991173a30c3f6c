"""What a colleague or a CI job has: the committed files, and nothing else."""

import shutil

from tests.live.checkout import Folder


def fresh(platform, folder, changes, has_lock=True):
    shutil.copy(platform.config, folder)
    if has_lock:
        shutil.copy(platform.config.with_suffix(".lock"), folder)
    checkout = Folder(folder, platform.environment)
    checkout.edit(changes)
    return checkout
