"""Named things as EKS describes them, and the errors that it answers with."""

import time
import uuid
from typing import Any, TypeVar

Json = dict[str, Any]
Record = TypeVar("Record")

ACCOUNT = "123456789012"  # moto's.


class Refusal(Exception):
    status, code = 400, "InvalidParameterException"


class NotFound(Refusal):
    status, code = 404, "ResourceNotFoundException"


class InUse(Refusal):
    status, code = 409, "ResourceInUseException"


class Table(dict[str, Record]):
    def __init__(self, noun: str) -> None:
        self._noun = noun

    def __missing__(self, name: str) -> Record:
        raise NotFound(f"No {self._noun} found for name: {name}.")

    def check_free(self, name: str) -> None:
        if name in self:
            raise InUse(f"The {self._noun} {name} already exists.")

    def remove(self, name: str) -> Record:
        record = self[name]
        del self[name]
        return record


def given(request: Json) -> Json:
    """The fields of a request that describe the thing itself."""
    return {k: v for k, v in request.items() if k not in ("clientRequestToken", "resolveConflicts")}


def created(defaults: Json, request: Json) -> Json:
    now = time.time()
    common = {"status": "ACTIVE", "createdAt": now, "modifiedAt": now, "tags": {}}
    return common | defaults | given(request)


def finished_update(identifier: str | None = None) -> Json:
    """Every update takes effect at once."""
    return {"update": {"id": identifier or str(uuid.uuid4()), "status": "Successful", "errors": []}}
