"""The folder beside the config that holds the code and dashboards which an import found running.

A file's name is `stage/part/name`, here and in the lock.
"""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from io import BytesIO, TextIOWrapper
from pathlib import Path

from repot.config.limits import MAX_SAVED_FILE_BYTES, MIB, LimitError, read_file
from repot.errors import RepotError
from repot.model.files import replace_file

# The last piece is what Kubernetes allows as a ConfigMap's key.
_NAME = re.compile(r"[a-z]+/[a-z][a-z-]*/(?!\.\Z|\.\.)[\w.-]{1,253}", re.ASCII)
# Reading drops a byte order mark and carriage returns, which editors and checkouts add. A text
# that runs with them is stored as JSON under this line.
_VERBATIM = "# repot: the exact text follows as a JSON string\n"
_GIT_RULES = """\
# Commit every file here. Common ignore lists name some of them, such as ipython_config.py.
!*
.DS_Store
__pycache__/
"""


def files_folder(config_path: Path) -> Path:
    return config_path.with_suffix(".files")


def saved_path(folder: Path, name: str) -> Path:
    """Return a saved file's path.

    `.bashrc` is stored as `dot_bashrc`, so that no tool passes over it or obeys it.
    """
    if not _NAME.fullmatch(name):
        raise RepotError(
            f"{name!r} cannot be the name of a saved file. That is stage/part/name, and the last "
            "has only letters, digits, '-', '_' and '.'."
        )
    return folder / name.replace("/.", "/dot_")


def require_storable(names: Iterable[str]) -> None:
    """Raise unless each name has a file of its own, also where the file system ignores case."""
    taken: dict[str, str] = {}
    for name in names:
        other = taken.setdefault(str(saved_path(Path(), name)).lower(), name)
        if other != name:
            raise RepotError(f"{other} and {name} would be saved as one file. Rename one of them.")


def write_saved(folder: Path, files: Mapping[str, str]) -> None:
    """Write each file in one step, over any of its name, and leave all others alone."""
    require_storable(files)
    try:
        if files and not (folder / ".gitignore").exists():
            _write(folder / ".gitignore", _GIT_RULES)
        for name, text in files.items():
            fragile = "\r" in text or text.startswith(("\ufeff", _VERBATIM))
            _write(
                saved_path(folder, name), f"{_VERBATIM}{json.dumps(text)}\n" if fragile else text
            )
    except OSError as error:
        raise RepotError(f"Cannot write {error.filename or folder}: {error.strerror}.") from None


def read_saved(folder: Path, names: Sequence[str], stage: str) -> dict[str, str]:
    """Return the texts of one stage's files, by `part/name`."""
    prefix = f"{stage}/"
    return {
        name.removeprefix(prefix): _read(saved_path(folder, name), folder)
        for name in names
        if name.startswith(prefix)
    }


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    replace_file(path, text.encode())


def _read(path: Path, folder: Path) -> str:
    try:
        text = TextIOWrapper(BytesIO(read_file(path, MAX_SAVED_FILE_BYTES)), "utf-8-sig").read()
        return str(json.loads(text[len(_VERBATIM) :])) if text.startswith(_VERBATIM) else text
    except FileNotFoundError:
        cause = "is missing"
    except OSError as error:
        cause = f"cannot be read ({error.strerror})"
    except LimitError:
        cause = f"cannot be read (it is not a file of at most {MAX_SAVED_FILE_BYTES // MIB} MiB)"
    except UnicodeDecodeError:
        cause = "is not UTF-8 text"
    except (ValueError, RecursionError):
        cause = "has no JSON string after its first line"
    raise RepotError(
        f"{path} {cause}, and the import saved it because the deployment runs it. Restore "
        f"{folder.name} from version control, or run `repot prepare`, which writes missing files."
    )
