"""Pieces of PromQL that several dashboards share."""

USER = "label_hub_jupyter_org_username"
DASK_CLUSTER = "label_gateway_dask_org_cluster"

# Selectors of `kube_pod_labels`.
SERVERS = 'label_component="singleuser-server"'
DASK_WORKERS = 'label_app_kubernetes_io_component="dask-worker"'

# cAdvisor also reports each pod's total and its sandbox, which would count everything twice.
_CONTAINERS = 'job="kubelet", container!="", container!="POD"'
RUNNING = '(kube_pod_status_phase{phase="Running"} == 1)'


def rate(counter: str) -> str:
    return f"rate({counter}[$__rate_interval])"


def in_range(counter: str) -> str:
    """Return how much a counter grew in the dashboard's time range."""
    return f"increase({counter}[$__range])"


def total(series: str, by: str = "") -> str:
    return f"sum by ({by}) ({series})" if by else f"sum({series})"


def or_zero(query: str) -> str:
    """Return a query that gives zero while its series do not exist."""
    return f"{query} or vector(0)"


def quantile(share: float, buckets: str, by: str = "") -> str:
    labels = f"le, {by}" if by else "le"
    return f"histogram_quantile({share}, {total(buckets, labels)})"


def cpu(selector: str = "") -> str:
    return rate(_of_containers("container_cpu_usage_seconds_total", selector))


def memory(selector: str = "") -> str:
    return _of_containers("container_memory_working_set_bytes", selector)


def requested(resource: str) -> str:
    """Return what running pods have reserved. A finished pod still reports its requests."""
    requests = f'kube_pod_container_resource_requests{{resource="{resource}"}}'
    return f"({requests} and on (namespace, pod) {RUNNING})"


def of_pods(series: str, selector: str, by: str) -> str:
    """Sum a per-pod series over the pods with certain labels, by one of those labels."""
    pods = f"max by (namespace, pod, {by}) (kube_pod_labels{{{selector}}})"
    return total(f"{series} * on (namespace, pod) group_left ({by}) {pods}", by)


def legend(label: str) -> str:
    return "{{" + label + "}}"


def _of_containers(metric: str, selector: str) -> str:
    return f"{metric}{{{_CONTAINERS}, {selector}}}" if selector else f"{metric}{{{_CONTAINERS}}}"
