"""Unit tests for Pulumi programs that use repot's components. They need no cluster or engine."""

import base64
import json
import os
import runpy
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import pulumi

from repot.engine.declaration import Answers, Registration
from repot.engine.recorder import record
from repot.model.kubeconfig import kubeconfig_text
from repot.model.properties import Properties, is_secret, reveal, short_type

__all__ = ["Declared", "Mocks", "Resource", "run"]

_ADDRESS = "192.0.2.10"
_SERVER = "https://cluster.example.com"
_AUTHORITY = base64.b64encode(b"authority").decode()
_ISSUER = "oidc.eks.example.com/id/MOCK"
_KUBECONFIG = kubeconfig_text("mock", _SERVER, _AUTHORITY, {"token": "mock"})


class Mocks(pulumi.runtime.Mocks):
    """Pulumi mocks that give each resource its inputs, and the outputs that the components read.

    A resource's ID is `<name>-id`, and a generated secret is `<name>-secret`. Subclass it to
    answer for resources of your own.
    """

    def new_resource(self, args: pulumi.runtime.MockResourceArgs) -> tuple[str, dict[str, Any]]:
        """Return a resource's ID and outputs."""
        return f"{args.name}-id", {**args.inputs, **_computed(args.typ, args.name, args.inputs)}

    def call(self, args: pulumi.runtime.MockCallArgs) -> Any:
        """Return the result of a provider's function."""
        if args.token.startswith("keycloak:"):
            return {"id": f"{args.args.get('name') or args.args['clientId']}-id"}
        if args.token.endswith(":listManagedClusterUserCredentials"):
            return {"kubeconfigs": [{"value": base64.b64encode(_KUBECONFIG.encode()).decode()}]}
        return {}


@dataclass(frozen=True, kw_only=True)
class Resource:
    """One resource or component that a program declared."""

    type: str
    name: str
    urn: str
    inputs: dict[str, Any]  # In Pulumi's spelling, with secrets in clear.
    protect: bool
    dependencies: list[str]  # The URNs of what it is deployed after.


@dataclass(frozen=True, kw_only=True)
class Declared:
    """All that a program declared and exported."""

    resources: list[Resource]
    exports: dict[str, Any]  # With secrets in clear.
    secret_exports: frozenset[str]  # The names of those that are secret.

    def all(self, kind: str) -> list[Resource]:
        """Return the resources of a type, given whole or by its last word, such as `Release`."""
        return [it for it in self.resources if kind in (it.type, short_type(it.type))]

    def one(self, kind: str, name: str | None = None) -> Resource:
        """Return the only resource of a type, or the one that has this logical name."""
        found = [it for it in self.all(kind) if name in (None, it.name)]
        if len(found) != 1:
            names = ", ".join(it.name for it in self.all(kind)) or "none"
            raise LookupError(f"{len(found)} resources match. Those of the type {kind}: {names}.")
        return found[0]


def run(
    program: Callable[[], Any] | str | os.PathLike[str],
    *,
    config: Mapping[str, Any] | None = None,
    stack: str = "test",
    mocks: pulumi.runtime.Mocks | None = None,
) -> Declared:
    """Preview a function, a Python file or a project's folder with mocks, in a process of its own.

    `config` is the stack's config. A `pulumi.RunError` of the program becomes a `RepotError`.
    """

    def start() -> Any:
        return (
            program()
            if callable(program)
            else runpy.run_path(os.fspath(program), run_name="__main__")
        )

    texts = {
        key: value if isinstance(value, str) else json.dumps(value)
        for key, value in (config or {}).items()
    }
    declared = record(start, stack, texts, _FromMocks(mocks or Mocks()))
    return Declared(
        resources=[
            Resource(
                type=each.type,
                name=each.name,
                urn=each.urn,
                inputs=each.plain,
                protect=each.protect,
                dependencies=each.dependencies,
            )
            for each in declared
        ],
        exports=dict(reveal(declared.exports)),
        secret_exports=frozenset(name for name, it in declared.exports.items() if is_secret(it)),
    )


class _FromMocks(Answers):
    def __init__(self, mocks: pulumi.runtime.Mocks) -> None:
        self._mocks = mocks

    def resource(self, new: Registration) -> tuple[str, Properties]:
        args = pulumi.runtime.MockResourceArgs(
            new.type, new.name, new.plain, new.provider, "", True
        )
        id_, outputs = self._mocks.new_resource(args)
        return id_ or "", outputs

    def look_up(self, token: str, arguments: Properties) -> Properties:
        result = self._mocks.call(pulumi.runtime.MockCallArgs(token, reveal(arguments), ""))
        return dict(result[0] if isinstance(result, tuple) else result)


def _computed(type_: str, name: str, inputs: Mapping[str, Any]) -> Properties:
    """Return the outputs that a provider would add to a resource's inputs."""
    package = type_.partition(":")[0]
    everything = {
        "aws": {"arn": f"arn:aws:mock:::{name}"},
        "azure-native": {"name": name},
    }
    secret, spec = f"{name}-secret", inputs.get("spec")
    by_type: dict[str, Properties] = {
        "aws:Cluster": {
            "endpoint": _SERVER,
            "certificateAuthority": {"data": _AUTHORITY},
            "identities": [{"oidcs": [{"issuer": f"https://{_ISSUER}"}]}],
            "kubernetesNetworkConfig": {"serviceIpv4Cidr": "172.20.0.0/16"},
            "vpcConfig": {**inputs.get("vpcConfig", {}), "vpcId": "vpc-mock"},
        },
        "aws:FileSystem": {"dnsName": f"{name}.efs.example.com"},
        "aws:LaunchTemplate": {"latestVersion": 1},
        "aws:NodeGroup": {"resources": [{"autoscalingGroups": [{"name": name}]}]},
        "aws:OpenIdConnectProvider": {"arn": f"arn:aws:iam::000000000000:oidc-provider/{_ISSUER}"},
        "aws:Repository": {"repositoryUrl": f"registry.example.com/{name}"},
        "azure-native:ManagedCluster": {
            "identity": {"principalId": f"{name}-principal"},
            "identityProfile": {"kubeletidentity": {"objectId": f"{name}-kubelet"}},
            "oidcIssuerProfile": {"issuerURL": f"https://{_ISSUER}"},
        },
        "azure-native:Registry": {"loginServer": "registry.example.com"},
        "command:Command": {"stdout": f"172.18.0.0/16\n{_KUBECONFIG}"},
        "digitalocean:KubernetesCluster": {
            "endpoint": _SERVER,
            "kubeConfigs": [{"clusterCaCertificate": _AUTHORITY}],
            "vpcUuid": "vpc-mock",
        },
        "gcp:Account": {"email": f"{name}@example.com"},
        "gcp:Cluster": {"endpoint": _ADDRESS, "masterAuth": {"clusterCaCertificate": _AUTHORITY}},
        "keycloak:Client": {"serviceAccountUserId": f"{name}-account"},
        "kubernetes:Service": {
            "spec": {"clusterIP": "10.96.0.10", **(spec if isinstance(spec, dict) else {})},
            "status": {"loadBalancer": {"ingress": [{"ip": _ADDRESS}]}},
        },
        "ovh:Kube": {
            "kubeconfigAttributes": [
                {
                    "host": _SERVER,
                    "clusterCaCertificate": _AUTHORITY,
                    "clientCertificate": _AUTHORITY,
                    "clientKey": secret,
                }
            ]
        },
        "ovh:KubeNodePool": {"status": "READY"},
        "random:RandomPassword": {"result": secret},
        "tls:PrivateKey": {"privateKeyPem": secret, "publicKeyOpenssh": f"{name}-public"},
        "tls:SelfSignedCert": {"certPem": f"{name}-certificate"},
    }
    return {**everything.get(package, {}), **by_type.get(f"{package}:{short_type(type_)}", {})}
