"""The emulated Google Cloud project, as a test's own checks see it."""

import httpx

from tools.sandbox.gcp import PROJECT, REGION

BLOCK = "google_cloud_platform"
GROUPS = f"{BLOCK}.node_groups"
LOCATION = f"https://container.googleapis.com/v1/projects/{PROJECT}/locations/{REGION}"
# No other stack has anything to be deployed into, and no node ever becomes Ready.
CLUSTER_ONLY = {"only": ["cluster"]}


def gke(method, path, body=None):
    return httpx.request(method, f"{LOCATION}/{path}", json=body).raise_for_status().json()


def pools(cluster):
    return {each["name"]: each for each in gke("GET", f"clusters/{cluster}")["nodePools"]}


def size(pool):
    (url,) = pool["instanceGroupUrls"]
    return httpx.get(url).raise_for_status().json()["targetSize"]


def autoscale(cluster, pool, count):
    gke("POST", f"clusters/{cluster}/nodePools/{pool}:setSize", {"nodeCount": count})


def steps(plan):
    return {(each.op, each.urn.rpartition("::")[2]) for each in plan.steps}


def set_cores_quota(limit):
    region = f"https://compute.googleapis.com/compute/v1/projects/{PROJECT}/regions/{REGION}"
    httpx.put(region, json={"quotas": [{"metric": "CPUS", "limit": limit}]}).raise_for_status()
