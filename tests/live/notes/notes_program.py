"""A plugin whose only data is in the claims that its StatefulSet makes."""

import pulumi_kubernetes as k8s


def declare(settings, platform):
    labels = {"app": "notes"}
    disk = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    pod = {"containers": [{"name": "notes", "image": "example.com/notes:1"}]}
    k8s.apps.v1.StatefulSet(
        "notes",
        metadata=platform.site.metadata("notes"),
        spec={
            "replicas": settings.replicas,
            "serviceName": "notes",
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": pod},
            "volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": disk}],
            "persistentVolumeClaimRetentionPolicy": dict.fromkeys(
                ("whenDeleted", "whenScaled"), "Delete"
            ),
        },
        opts=platform.opts,
    )
