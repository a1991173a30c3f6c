"""Dashboards on what the cluster has, and who uses it."""

from dataclasses import replace

from repot.components.services.monitoring.dashboards.layout import Bars, Dashboard, Figure, Graph
from repot.components.services.monitoring.dashboards.queries import (
    DASK_CLUSTER,
    DASK_WORKERS,
    RUNNING,
    SERVERS,
    USER,
    cpu,
    in_range,
    legend,
    memory,
    of_pods,
    or_zero,
    rate,
    requested,
    total,
)

_INSTANCE_TYPE = "label_node_kubernetes_io_instance_type"


def _reserved_share(resource: str) -> dict[str, str]:
    allocatable = total(f'kube_node_status_allocatable{{resource="{resource}"}}', "node")
    return {"{{node}}": f"{total(requested(resource), 'node')} / {allocatable}"}


def _volume_share(used: str, capacity: str) -> dict[str, str]:
    share = f"kubelet_volume_stats_{used} / kubelet_volume_stats_{capacity}"
    return {"{{persistentvolumeclaim}}": f"max by (persistentvolumeclaim) ({share})"}


def _by_user(series: str) -> dict[str, str]:
    return {legend(USER): of_pods(series, SERVERS, USER)}


def _by_dask_cluster(series: str) -> dict[str, str]:
    """Return a series summed by Dask cluster.

    A worker's labels name its cluster, and not whose that is.
    """
    return {legend(DASK_CLUSTER): of_pods(series, DASK_WORKERS, DASK_CLUSTER)}


def _hours(lines: dict[str, str]) -> dict[str, str]:
    """Return the area under each line, which is sampled twelve times an hour."""
    return {
        name: f"sort_desc(sum_over_time(({query})[$__range:5m]) / 12)"
        for name, query in lines.items()
    }


_NODES_READY = 'kube_node_status_condition{condition="Ready", status="true"}'
_RESTARTS = "kube_pod_container_status_restarts_total"
_OUT_OF_MEMORY = 'kube_pod_container_status_last_terminated_reason{reason="OOMKilled"}'
_IDLE = rate('node_cpu_seconds_total{mode="idle"}')
_MEMORY_FREE = "node_memory_MemAvailable_bytes / node_memory_MemTotal_bytes"
_NODE_NAME = "on (instance) group_left (nodename) node_uname_info"

CLUSTER = Dashboard(
    title="Cluster",
    uid="-whBDuL4k",
    rows=[
        [
            Figure("Nodes ready", total(_NODES_READY)),
            Figure("Pods running", total(RUNNING)),
            Figure("Pods with no node", or_zero(total("kube_pod_status_unschedulable"))),
            Figure("Containers last killed for memory", or_zero(total(_OUT_OF_MEMORY))),
        ],
        [
            Graph(
                "Nodes by instance type",
                {legend(_INSTANCE_TYPE): total("kube_node_labels", _INSTANCE_TYPE)},
            ),
            Graph(
                "Why containers are waiting",
                {"{{reason}}": total("kube_pod_container_status_waiting_reason", "reason")},
            ),
        ],
        [
            Graph("CPU reserved", _reserved_share("cpu"), "percentunit"),
            Graph(
                "CPU in use",
                {"{{nodename}}": f"(1 - avg by (instance) ({_IDLE})) * {_NODE_NAME}"},
                "percentunit",
            ),
        ],
        [
            Graph("Memory reserved", _reserved_share("memory"), "percentunit"),
            Graph(
                "Memory in use",
                {"{{nodename}}": f"(1 - {_MEMORY_FREE}) * {_NODE_NAME}"},
                "percentunit",
            ),
        ],
        [
            Bars("Volumes: space", _volume_share("used_bytes", "capacity_bytes"), "percentunit"),
            Bars("Volumes: inodes", _volume_share("inodes_used", "inodes"), "percentunit"),
            Bars("Restarts", {"{{pod}}": f"round({total(in_range(_RESTARTS), 'pod')}) > 0"}),
        ],
    ],
)

_GIB_REQUESTED = f"({requested('memory')} / 2^30)"

USAGE = Dashboard(
    title="Usage",
    uid="usage-report",
    period="7d",
    rows=[
        [
            Bars("Server hours", _hours(_by_user(RUNNING))),
            Bars("Core hours reserved", _hours(_by_user(requested("cpu")))),
            Bars("GiB hours reserved", _hours(_by_user(_GIB_REQUESTED))),
            Bars("GPU hours reserved", _hours(_by_user(requested("nvidia_com_gpu")))),
        ],
        [
            Graph("Cores reserved", _by_user(requested("cpu"))),
            Graph("Cores in use", _by_user(cpu())),
        ],
        [
            Graph("Memory reserved", _by_user(requested("memory")), "bytes"),
            Graph("Memory in use", _by_user(memory()), "bytes"),
        ],
    ],
)
_DASK_USAGE = [
    Graph("Dask workers", _by_dask_cluster(RUNNING)),
    Bars("Dask core hours reserved", _hours(_by_dask_cluster(requested("cpu")))),
    Bars("Dask GiB hours reserved", _hours(_by_dask_cluster(_GIB_REQUESTED))),
]
USAGE_WITH_DASK = replace(USAGE, rows=[*USAGE.rows, _DASK_USAGE])
