"""Copies MinIO's files into the builds' folder, and reads each one back.

Arguments: the source and the target. It prints a digest of the source's listing. With no target,
that is all that it does.
"""

import hashlib
import os
import shutil
import sys
from pathlib import Path

READERS_GROUP = 1000  # That of conda-store's server. Users' pods and builds have other groups.
SPARE_SHARE = 0.05  # Builds need room on the same disk.
PASSES = 3
CHUNK_BYTES = 2**20

Listing = dict[Path, tuple[int, int]]  # Each file's size and time, by its key.


def listing(folder: Path) -> Listing:
    def fail(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):  # MinIO removes a folder once it is empty.
            raise error

    found = {}
    for parent, _, names in os.walk(folder, onerror=fail):
        for path in (Path(parent, name) for name in names):
            try:
                about = path.stat()
            except FileNotFoundError:
                continue
            found[path.relative_to(folder)] = about.st_size, about.st_mtime_ns
    return found


def close(path: Path, mode: int) -> None:
    os.chown(path, os.geteuid(), READERS_GROUP)
    path.chmod(mode)


def copy_file(old: Path, new: Path) -> None:
    draft, read, written = new.with_name(".copying"), hashlib.sha256(), hashlib.sha256()
    with old.open("rb") as source, draft.open("wb") as target:
        about = os.fstat(source.fileno())
        while chunk := source.read(CHUNK_BYTES):
            read.update(chunk)
            target.write(chunk)
        target.flush()
        os.fsync(target.fileno())
        os.posix_fadvise(target.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)  # To read the disk next.
    with draft.open("rb") as copied:
        while chunk := copied.read(CHUNK_BYTES):
            written.update(chunk)
    if read.digest() != written.digest():
        sys.exit(f"The copy of {old.name} differs from it, so the disk may be failing.")
    close(draft, 0o640)
    os.utime(draft, ns=(about.st_atime_ns, about.st_mtime_ns))
    draft.replace(new)


def copy_changed(source: Path, target: Path, files: Listing) -> None:
    """Copy the files that the target lacks, or has another version of."""
    copied = listing(target)
    wanted = [key for key in files if copied.get(key) != files[key]]
    needed, disk = sum(files[key][0] for key in wanted), shutil.disk_usage(target)
    if needed and needed + disk.total * SPARE_SHARE > disk.free:
        sys.exit(
            f"The files need {needed / 2**30:.1f} GiB, and the environments' disk has only "
            f"{disk.free / 2**30:.1f} GiB free. Raise `storage.conda_store`, or delete old builds."
        )
    for key in wanted:
        for parent in reversed(key.parents):
            (target / parent).mkdir(mode=0o750, exist_ok=True)
            close(target / parent, 0o750)
        try:
            copy_file(source / key, target / key)
        except FileNotFoundError:
            if (source / key).exists():  # Otherwise its build has just been deleted.
                raise


def main(source: Path, target: Path | None = None) -> None:
    files = listing(source)
    if any(key.name == "xl.meta" for key in files):
        sys.exit("This MinIO keeps its objects in a format of its own, and not as plain files.")
    if target is not None:
        close(target, 0o750)
        for _ in range(PASSES):
            copy_changed(source, target, files)
            before, files = files, listing(source)
            if files == before:
                break
        else:
            sys.exit("MinIO's files keep changing. Wait until no environment is being built.")
    print(hashlib.sha256(repr(sorted(files.items())).encode()).hexdigest())


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
