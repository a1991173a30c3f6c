"""Objects as charts render them, and Helm's records of them."""

import json

from repot.clients.kubernetes.helm import Release


def claim(name="disk", size="8Gi", **metadata):
    return {
        "apiVersion": "v1",
        "kind": "PersistentVolumeClaim",
        "metadata": {"name": name, **metadata},
        "spec": {"resources": {"requests": {"storage": size}}},
    }


def stateful_set(name="db", volume="data", size="8Gi", when_scaled="Retain", **spec):
    return {
        "apiVersion": "apps/v1",
        "kind": "StatefulSet",
        "metadata": {"name": name},
        "spec": {
            "volumeClaimTemplates": [claim(volume, size)] if volume else None,
            "persistentVolumeClaimRetentionPolicy": {"whenScaled": when_scaled},
            **spec,
        },
    }


def other(kind, api="v1", **spec):
    return {"apiVersion": api, "kind": kind, "metadata": {"name": "x"}, "spec": spec}


def prometheus(**storage):
    return other("Prometheus", "monitoring.coreos.com/v1", storage=storage)


def revision(number, status, *objects, **info):
    record = {
        "manifest": "".join(f"---\n{json.dumps(each)}\n" for each in objects),
        "info": {"status": status, "deleted": "", **info},
        "chart": {"metadata": {"version": "1.0.0"}},
    }
    return Release(name="store", namespace="dev", revision=number, status=status, record=record)
