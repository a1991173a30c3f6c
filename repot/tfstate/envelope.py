"""The envelope of a state file, and what to say of a file that is something else.

A state holds passwords, so no message here quotes one of its values.
"""

import json
import zlib
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from repot.config.limits import gunzip
from repot.errors import RepotError

FORMAT_VERSION = 4

_COPY_AGAIN = "Copy it again from where Nebari keeps it, or restore an earlier version."
_PULL = "Save the output of `tofu state pull` in the stage's folder instead."
_GZIP_START = b"\x1f\x8b"
_STEP = r'module\.[\w-]+(\[(\d+|"([^"\\]|\\.)*")\])?'

_Name = Annotated[str, Field(pattern=r"^[\w-]+$")]
_Count = Annotated[int, Field(ge=0)]


class _Part(BaseModel):
    model_config = ConfigDict(strict=True, frozen=True, hide_input_in_errors=True)


class Instance(_Part):
    """One instance of a resource in a state file."""

    index_key: _Count | Annotated[str, Field(pattern=r"^[^\x00-\x09\x0b-\x1f]*$")] | None = None
    status: Literal["", "tainted"] = ""
    deposed: str = ""
    schema_version: _Count
    attributes: dict[str, Any] = Field(repr=False)


class Block(_Part):
    """One resource block of a state file, with its instances."""

    module: Annotated[str, Field(pattern=rf"^({_STEP}(\.{_STEP})*)?$")] = ""
    mode: Literal["managed", "data"]
    type: _Name
    name: _Name
    instances: list[Instance]


class Output(_Part):
    """One output of a state file."""

    value: Any = Field(repr=False)


class Envelope(_Part):
    """The parts of a state file that repot reads."""

    lineage: _Name
    serial: _Count
    outputs: dict[str, Output] = Field(default_factory=dict)
    resources: list[Block]


def read_json(origin: str, content: bytes) -> Any:
    """Parse a state's JSON. It may be gzipped, as it is in a Kubernetes Secret."""
    try:
        return json.loads(gunzip(origin, content) if content.startswith(_GZIP_START) else content)
    except json.JSONDecodeError as error:
        cause = _why_not_json(error)
    except zlib.error:
        cause = f"is gzip that is truncated or damaged. {_COPY_AGAIN}"
    except UnicodeDecodeError:
        cause = f"is not JSON text in UTF-8 or UTF-16: it may be encrypted or cut. {_COPY_AGAIN}"
    except (RecursionError, ValueError):
        cause = f"is JSON that is too deep, or has too long a number, for a state. {_COPY_AGAIN}"
    raise RepotError(f"{origin} {cause}")


def read_envelope(origin: str, content: bytes) -> Envelope:
    document = read_json(origin, content)
    if cause := _why_not_a_state(document):
        raise RepotError(f"{origin} {cause}")
    try:
        return Envelope.model_validate(document)
    except ValidationError as error:
        first = error.errors()[0]
    # No field is deeper than an instance's. What follows it names a branch of a union.
    place = ".".join(map(str, first["loc"][:5]))
    fault = "missing" if first["type"] == "missing" else "not as OpenTofu writes it"
    raise RepotError(f"{origin} is damaged: `{place}` is {fault}. {_COPY_AGAIN}")


def _why_not_json(error: json.JSONDecodeError) -> str:
    text = error.doc.strip()
    if not text:
        return f"is empty. {_COPY_AGAIN}"
    if text.startswith("version https://git-lfs."):
        return "is a Git LFS pointer, and not the state itself. Run `git lfs pull`."
    after_fault = error.doc[error.pos :].strip()
    stops_there = not after_fault or (error.msg != "Extra data" and not text.endswith("}"))
    at_the_end = "\n" not in after_fault and (stops_there or error.msg.startswith("Unterminated"))
    if text.startswith("{") and at_the_end:
        return f"is truncated: its JSON stops at line {error.lineno}. {_COPY_AGAIN}"
    return f"is not valid JSON at line {error.lineno}, column {error.colno}. {_COPY_AGAIN}"


def _why_not_a_state(document: Any) -> str | None:
    keys = document.keys() if isinstance(document, dict) else set()
    if keys & {"encrypted_data", "encryption_version"}:
        return (
            "is encrypted by OpenTofu. With its key set, save the output of `tofu state pull` "
            "for each stage in a folder, and name that with --from."
        )
    if "sops" in keys:
        return "is encrypted by SOPS. Decrypt a copy, and name its folder with --from."
    if "format_version" in keys:
        return f"is the output of `tofu show -json`, which leaves out part of a state. {_PULL}"
    if "backend" in keys:
        return f"is OpenTofu's note of where a state is kept, and not the state. {_PULL}"
    if "version" not in keys or type(version := document["version"]) is not int:
        return f"is JSON, but not a state: it has no format `version`. {_COPY_AGAIN}"
    if version < FORMAT_VERSION:
        return (
            f"is too old: its format is version {version}, and repot reads {FORMAT_VERSION}. "
            "Bring the deployment to Nebari 2024.7.1 or later with `nebari upgrade` and "
            "`nebari deploy` first."
        )
    if version > FORMAT_VERSION:
        return (
            f"is too new: its format is version {version}, and repot reads {FORMAT_VERSION}. "
            "Upgrade repot, or restore the version that Nebari last wrote."
        )
    return None
