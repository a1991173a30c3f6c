"""The few things that the driver itself asks of a Kubernetes cluster, on any cloud."""

import json
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, Self

from kubernetes import client, config
from urllib3.exceptions import HTTPError

from repot.errors import RepotError

TIMEOUT = {"_request_timeout": 30}


def load_client_meanwhile() -> None:
    """Load the Kubernetes client in the background.

    That takes half a second, during which a run would only wait for Pulumi.
    """
    threading.Thread(target=lambda: client.CoreV1Api).start()


class Cluster:
    """A connection to one Kubernetes cluster."""

    was_turned_away = False  # Its token may have expired, or never have been given.

    def __init__(self, kubeconfig: str | None = None, context: str | None = None) -> None:
        """Connect with a kubeconfig's text, or else with the operator's own kubeconfig."""
        try:
            if kubeconfig is not None:
                api = config.new_client_from_config_dict(json.loads(kubeconfig))
            else:
                path = os.environ.get("KUBECONFIG")  # The library reads it only when imported.
                api = config.new_client_from_config(path, context, persist_config=False)
        except config.ConfigException as error:
            wanted = f"the context {context}" if context else "a current context"
            raise RepotError(f"The kubeconfig does not give {wanted}: {error}") from None
        self._connect(api)

    @classmethod
    def around_this_pod(cls) -> Self:
        settings, cluster = client.Configuration(), cls.__new__(cls)
        try:
            config.load_incluster_config(settings)
        except config.ConfigException as error:
            raise RepotError(
                f"This does not run in a pod with a service account. {error}"
            ) from None
        cluster._connect(client.ApiClient(settings))
        return cluster

    def _connect(self, api: Any) -> None:
        self._address = api.configuration.host
        self.core = client.CoreV1Api(api)

    # Each takes a good part of a second to load.
    @cached_property
    def apps(self) -> Any:
        return client.AppsV1Api(self.core.api_client)

    @cached_property
    def batch(self) -> Any:
        return client.BatchV1Api(self.core.api_client)

    def uid(self) -> str:
        with self.reaching():
            system = self.core.read_namespace("kube-system", **TIMEOUT)
        return str(system.metadata.uid)

    def has_namespace(self, name: str) -> bool:
        return bool(self.listed(self.core.list_namespace, field_selector=f"metadata.name={name}"))

    def unavailable_workloads(
        self, namespace: str, meant_to_run: Callable[[], set[str]]
    ) -> list[str]:
        """Return those with no available pod. One at zero counts if it is meant to run."""
        calls = self.apps.list_namespaced_deployment, self.apps.list_namespaced_stateful_set
        found = [each for call in calls for each in self.listed(call, namespace)]
        down = {
            it.metadata.name: it.spec.replicas for it in found if not it.status.available_replicas
        }
        wanted = set() if all(down.values()) else meant_to_run()
        return [name for name, replicas in down.items() if replicas or name in wanted]

    def ready_nodes(self) -> list[dict[str, str]]:
        """Return the labels of each node that is ready."""
        return [
            each.metadata.labels or {}
            for each in self.listed(self.core.list_node)
            if any((it.type, it.status) == ("Ready", "True") for it in each.status.conditions or ())
        ]

    def load_balancers(self, namespace: str | None) -> list[Any]:
        """Return the Services of that type, in this namespace or in all."""
        if namespace is None:
            found = self.listed(self.core.list_service_for_all_namespaces)
        else:
            found = self.listed(self.core.list_namespaced_service, namespace)
        return [each for each in found if each.spec.type == "LoadBalancer"]

    def delete_service(self, namespace: str, name: str) -> None:
        with self.reaching(missing_ok=True):
            self.core.delete_namespaced_service(name, namespace, **TIMEOUT)

    def listed(self, call: Any, *arguments: str, **options: str) -> list[Any]:
        with self.reaching():
            return list(call(*arguments, **TIMEOUT, **options).items)

    @contextmanager
    def reaching(self, missing_ok: bool = False) -> Iterator[None]:
        try:
            yield
        except client.ApiException as error:
            self.was_turned_away |= error.status in (401, 403)
            if not (missing_ok and error.status == 404):
                answer = f"{error.status} {error.reason}"
                raise RepotError(f"The cluster at {self._address} answered {answer}.") from None
        except HTTPError as error:
            cause = getattr(error, "reason", error)
            raise RepotError(f"The cluster at {self._address} cannot be reached: {cause}") from None
