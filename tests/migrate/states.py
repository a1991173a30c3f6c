"""Small states, and the Secrets that hold them, for tests of reading."""

import base64
import gzip
import json

from repot.tfstate.resources import parse_state

PASSWORD = "hunter2-marker"
LOCK = json.dumps({"ID": "7f3a", "Who": "ada@laptop", "Created": "2025-11-03T09:15:00Z"})


def read_states(documents):
    return [each for content in documents for each in parse_state("", "A state", content).resources]


def block(name="main", *instances, **fields):
    filled = [
        {"schema_version": 3, "attributes": {"result": PASSWORD}, **each}
        for each in instances or [{}]
    ]
    provider = 'provider["terraform.example/hashicorp/random"]'
    usual = {"mode": "managed", "type": "random_password", "provider": provider}
    return {**usual, "name": name, "instances": filled, **fields}


def state(*blocks, **fields):
    document = {
        "version": 4,
        "terraform_version": "1.5.7",
        "serial": 7,
        "lineage": "18db72eb",
        "outputs": {"password": {"value": PASSWORD, "type": "string", "sensitive": True}},
        "resources": list(blocks or [block()]),
    }
    return json.dumps(document | fields, indent=2).encode()


def secrets(suffix, content, parts=1):
    packed = gzip.compress(content)
    size = len(packed) // parts + 1
    return [
        {
            "kind": "Secret",
            "metadata": {
                "name": f"tfstate-default-{suffix}" + (f"-part-{part}" if part else ""),
                "namespace": "default",
            },
            "data": {"tfstate": base64.b64encode(packed[part * size :][:size]).decode()},
        }
        for part in range(parts)
    ]


def lease(suffix, held=True):
    return {
        "kind": "Lease",
        "metadata": {
            "name": f"lock-tfstate-default-{suffix}",
            "namespace": "default",
            "annotations": {"app.terraform.io/lock-info": LOCK} if held else {},
        },
        "spec": {"holderIdentity": "7f3a"} if held else {},
    }
