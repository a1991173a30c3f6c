"""Copies the hub's database as it is at one moment, while the hub runs."""

import os
import shutil
import sqlite3
import sys
from pathlib import Path

source, target = (Path(folder, "jupyterhub.sqlite") for folder in sys.argv[1:])
copy = sqlite3.connect(target)
sqlite3.connect(f"{source.as_uri()}?mode=ro", uri=True, timeout=60).backup(copy)
(verdict,) = copy.execute("PRAGMA integrity_check").fetchone()
copy.close()
if verdict != "ok":
    sys.exit(f"The hub's database is damaged: {verdict}")
shutil.copymode(source, target)
os.chown(target, source.stat().st_uid, source.stat().st_gid)
