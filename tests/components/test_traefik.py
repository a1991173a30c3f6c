import pytest

from repot.components.ingress.ingress import Acme, Ingress, IngressArgs
from repot.components.kit import Site
from repot.model.properties import secret


def arguments(resources):
    deployment = resources["kubernetes:apps/v1:Deployment", "traefik"].inputs
    return deployment["spec"]["template"]["spec"]["containers"][0]["args"]


def test_lets_encrypt_keeps_its_certificates_on_the_protected_volume(declare, site):
    acme = Acme(email="a@example.com", server="https://acme.example.com")

    resources = declare(lambda: Ingress("traefik", IngressArgs(site=site, acme=acme)))

    assert arguments(resources)[-6:] == [
        "--entrypoints.websecure.http.tls.certResolver=letsencrypt",
        "--entrypoints.minio.http.tls.certResolver=letsencrypt",
        "--certificatesresolvers.letsencrypt.acme.email=a@example.com",
        "--certificatesresolvers.letsencrypt.acme.storage=/mnt/acme-certificates/acme.json",
        "--certificatesresolvers.letsencrypt.acme.caserver=https://acme.example.com",
        "--certificatesresolvers.letsencrypt.acme.tlschallenge",
    ]
    assert resources["kubernetes:core/v1:PersistentVolumeClaim", "traefik-certificates"].protect


@pytest.fixture
def customised(declare, site):
    args = IngressArgs(
        site=site,
        tls=False,
        certificate_secret="wildcard",
        load_balancer_ip="192.0.2.1",
        load_balancer_annotations={"internal": "true"},
        extra_arguments=["--log.level=DEBUG"],
    )
    return declare(lambda: Ingress("traefik", args))


def test_operators_settings_reach_traefik_and_its_load_balancer(customised):
    service = customised["kubernetes:core/v1:Service", "traefik-public"].inputs
    store = customised["kubernetes:traefik.containo.us/v1alpha1:TLSStore", "traefik-tls-store"]

    assert arguments(customised)[-2:] == ["--log.level=WARN", secret("--log.level=DEBUG")]
    assert service["metadata"]["annotations"]["internal"] == "true"
    assert service["spec"]["loadBalancerIP"] == "192.0.2.1"
    assert 9000 not in [port["port"] for port in service["spec"]["ports"]]
    assert store.inputs["spec"] == {"defaultCertificate": {"secretName": "wildcard"}}


def test_traefik_3_opens_only_the_ports_that_it_serves_and_reads_only_its_namespace(declare):
    resources = declare(lambda: Ingress("traefik", IngressArgs(site=Site())))

    service = resources["kubernetes:core/v1:Service", "traefik-public"].plain
    assert [port["port"] for port in service["spec"]["ports"]] == [80, 443, 8786]
    addresses = [each.rpartition(":")[2] for each in arguments(resources) if ".address=" in each]
    assert addresses == ["80", "443", "8786", "9000"]
    role = resources["kubernetes:rbac.authorization.k8s.io/v1:ClusterRole", "traefik"].plain
    assert [rule["resources"] for rule in role["rules"]] == [["ingressclasses"], ["nodes"]]
