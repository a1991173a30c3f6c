import pytest

from repot.components import Addons, AddonsArgs
from repot.components.addons.traefik_crds import TraefikCrds, TraefikCrdsArgs
from repot.components.kit import RELEASES, Site
from repot.model.data import HOLDS_OUTPUT, holds_key

CRD = "kubernetes:apiextensions.k8s.io/v1:CustomResourceDefinition"


@pytest.fixture(scope="module")
def resources(declare):
    return declare(lambda: TraefikCrds("crds", TraefikCrdsArgs()))


def spec_fields(resources, plural):
    (version,) = resources[CRD, f"crds-{plural}"].inputs["spec"]["versions"]
    return version["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"]


def test_every_kind_that_traefik_watches_is_defined_and_protected(resources):
    crds = [each for each in resources if each.type == CRD]

    assert {crd.inputs["metadata"]["name"] for crd in crds} == {
        f"{plural}.{group}"
        for group in ("traefik.containo.us", "traefik.io")
        for plural in (
            *("ingressroutes", "ingressroutetcps", "ingressrouteudps"),
            *("middlewares", "middlewaretcps", "serverstransports"),
            *("tlsoptions", "tlsstores", "traefikservices"),
        )
    }
    assert all(crd.protect for crd in crds)
    holds = resources["repot:addons:TraefikCrds", "crds"].outputs[HOLDS_OUTPUT]
    assert holds[holds_key(CRD, "crds-tlsstores")] == "every TLSStore in the cluster"


def test_a_port_is_a_number_or_text_in_kubernetes_own_spelling(resources):
    route = spec_fields(resources, "ingressroutes")["routes"]["items"]
    service = route["properties"]["services"]["items"]

    assert service["required"] == ["name", "port"]
    assert service["properties"]["port"] == {
        "x-kubernetes-int-or-string": True,
        "pattern": r"^[1-9]\d*$",
    }


def test_custom_headers_may_have_any_name(resources):
    headers = spec_fields(resources, "middlewares")["headers"]["properties"]

    assert headers["customResponseHeaders"]["additionalProperties"] == {"type": "string"}


@pytest.mark.parametrize(
    ("args", "older", "newer"),
    [
        (AddonsArgs(), 0, 10),
        (AddonsArgs(keeps_older_crds=True), 9, 10),
        (AddonsArgs(site=Site(release=RELEASES["2026.3"]), keeps_version_3_crds=True), 9, 10),
        (AddonsArgs(shares_newer_crds=True), 0, 0),
    ],
    ids=["new", "upgraded", "gone back", "shared"],
)
def test_only_a_new_deployment_lacks_the_older_group(declare, args, older, newer):
    declared = declare(lambda: Addons("addons", args))

    groups = [each.plain["spec"]["group"] for each in declared if each.type == CRD]
    assert (groups.count("traefik.containo.us"), groups.count("traefik.io")) == (older, newer)
