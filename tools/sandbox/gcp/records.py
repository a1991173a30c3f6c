"""What the parts of the Google Cloud emulator share."""

from typing import Any

Json = dict[str, Any]

PROJECT, REGION = "example-project", "us-central1"
COMPUTE = "https://www.googleapis.com/compute/v1"
DONE = {"name": "operation-1", "status": "DONE", "done": True}


class Refusal(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Records(dict[str, Json]):
    """Every resource, by its path without the API's version."""

    def __missing__(self, path: str) -> Json:
        raise Refusal(404, f"{path} was not found.")

    def add(self, path: str, record: Json) -> Json:
        if path in self:
            raise Refusal(409, f"{path} already exists.")
        self[path] = record
        return record

    def within(self, collection: str) -> list[Json]:
        return [each for path, each in self.items() if path.rpartition("/")[0] == collection]
