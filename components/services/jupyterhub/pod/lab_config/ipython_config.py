"""Settings for every IPython kernel."""

import os

# Files that a notebook writes in a shared folder must stay writable by the group.
if mask := os.environ.get("NB_UMASK"):
    os.umask(int(mask, 8))
