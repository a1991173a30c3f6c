"""Copies each file that the target folder lacks, or has an older version of, and reads it back."""

import filecmp
import shutil
import sys
from pathlib import Path

# Builds go on meanwhile, and need room on the same disk.
SPARE_SHARE = 0.05

source, target = map(Path, sys.argv[1:])
target.chmod(0o750)  # Builds run on this disk, and must not read each other's files.
wanted = {}
for old in source.rglob("*"):
    new = target / old.relative_to(source)
    if old.is_file() and (not new.exists() or new.stat().st_mtime < old.stat().st_mtime):
        wanted[old] = new

needed, disk = sum(old.stat().st_size for old in wanted), shutil.disk_usage(target)
if needed and needed + disk.total * SPARE_SHARE > disk.free:
    sys.exit(
        f"The files need {needed / 2**30:.1f} GiB, and the environments' disk has only "
        f"{disk.free / 2**30:.1f} GiB free. Raise `storage.conda_store`, or delete old builds."
    )

for old, new in wanted.items():
    new.parent.mkdir(parents=True, exist_ok=True)
    draft = new.with_name(f"{new.name}.copying")
    shutil.copy2(old, draft)
    draft.chmod(0o644)
    if not filecmp.cmp(old, draft, shallow=False):
        sys.exit(f"The copy of {old.relative_to(source)} differs from it. Is a build running?")
    draft.replace(new)
print(f"Copied {len(wanted)} files.")
