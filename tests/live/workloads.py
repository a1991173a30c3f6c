"""What people do in a cluster by hand, and waiting for what comes of it."""

import tenacity
from kubernetes import client


def eventually(look):
    """The first answer that is true, or else the last."""
    return tenacity.Retrying(
        retry=tenacity.retry_if_not_result(bool),
        stop=tenacity.stop_after_delay(120),
        wait=tenacity.wait_fixed(0.3),
        retry_error_callback=lambda last: last.outcome.result(),
    )(look)


def consent(refused):
    labels = sorted({each["label"] for each in refused["refusals"]})
    return [word for label in labels for word in ("--allow-data-loss", label)]


def claims(core):
    found = core.list_namespaced_persistent_volume_claim("dev").items
    return {each.metadata.name: each for each in found}


def pods_mounting(core, claim):
    return [
        pod
        for pod in core.list_namespaced_pod("dev").items
        for volume in pod.spec.volumes or ()
        if volume.persistent_volume_claim and volume.persistent_volume_claim.claim_name == claim
    ]


def start_user_pod(core, name, *mounted):
    volumes = [{"name": each, "persistentVolumeClaim": {"claimName": each}} for each in mounted]
    spec = {"containers": [{"name": "notebook", "image": "lab"}], "volumes": volumes}
    core.create_namespaced_pod("dev", {"metadata": {"name": name}, "spec": spec})
    assert eventually(lambda: core.read_namespaced_pod(name, "dev").status.phase == "Running")


def start_reader(cluster, core, claim):
    """Start a Deployment named reader, whose pod mounts the claim and comes back if stopped."""
    labels, volume = {"app": "reader"}, {"name": "a", "persistentVolumeClaim": {"claimName": claim}}
    pod = {"containers": [{"name": "reader", "image": "lab"}], "volumes": [volume]}
    spec = {
        "selector": {"matchLabels": labels},
        "template": {"metadata": {"labels": labels}, "spec": pod},
    }
    client.AppsV1Api(cluster).create_namespaced_deployment(
        "dev", {"metadata": {"name": "reader"}, "spec": spec}
    )
    assert eventually(
        lambda: any(it.status.phase == "Running" for it in pods_mounting(core, claim))
    )


def make_claim(core, name):
    """With a pod, which some storage classes wait for. Gives its volume."""
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    core.create_namespaced_persistent_volume_claim(
        "dev", {"metadata": {"name": name}, "spec": spec}
    )
    start_user_pod(core, name, name)
    return core.read_persistent_volume(claims(core)[name].spec.volume_name)


def delete_claim(core, name):
    """With its pods, without which it would only be marked for deletion."""
    uid = core.delete_namespaced_persistent_volume_claim(name, "dev").metadata.uid
    for pod in pods_mounting(core, name):
        core.delete_namespaced_pod(pod.metadata.name, "dev")
    assert eventually(lambda: uid not in {each.metadata.uid for each in claims(core).values()})


def make_load_balancer(core, namespace):
    spec = {"type": "LoadBalancer", "ports": [{"port": 80}]}
    core.create_namespaced_service(namespace, {"metadata": {"name": "by-hand"}, "spec": spec})
    assert eventually(
        lambda: core.read_namespaced_service("by-hand", namespace).status.load_balancer.ingress
    )
