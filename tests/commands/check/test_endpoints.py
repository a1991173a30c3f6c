"""A healthy way in passes, however its names and addresses are arranged."""

import socket
from types import SimpleNamespace

import pytest

from repot.clouds.registry import load_cloud
from repot.commands.check import checks, endpoints
from repot.errors import RepotError
from repot.model.releases import RELEASES

HOST, BALANCER = "nebari.example.com", "a1.elb.example.net"


@pytest.fixture
def ingress(monkeypatch):
    """`records` has each name's successive answers, of which the last one stays."""
    world = SimpleNamespace(records={}, closed=set(), proxied=False, warnings=[])

    def resolve(name):
        answers = world.records[name]
        if (found := answers.pop(0) if len(answers) > 1 else answers[0]) is None:
            raise socket.gaierror
        return found[0], [name], found[1:]

    monkeypatch.setattr(checks, "PAUSE_SECONDS", 0)
    monkeypatch.delenv(checks.SKIP_VARIABLE, raising=False)
    monkeypatch.setattr(socket, "gethostbyname_ex", resolve)
    monkeypatch.setattr(endpoints, "_accepts", lambda _, port: port not in world.closed)
    monkeypatch.setattr(endpoints, "_answers_at_all", lambda _: world.proxied)
    outputs = {"host": HOST, "load_balancer": BALANCER, "urls": {"jupyterhub": f"https://{HOST}/"}}
    deployment = world.deployment = SimpleNamespace(
        config=SimpleNamespace(dask_gateway=SimpleNamespace(is_enabled=True)),
        software=RELEASES["2026.3"],
        cloud=load_cloud("existing"),
        backend=SimpleNamespace(redact=str),
        output=lambda _, name: outputs[name],
        say=lambda kind, _, text: kind == "warning" and world.warnings.append(text),
    )
    world.records[BALANCER] = [[BALANCER, "192.0.2.1", "192.0.2.2"]]
    world.records[HOST] = [[HOST, "192.0.2.1"]]
    world.check = lambda *skipped: checks.check(deployment, "ingress", skipped)
    return world


@pytest.mark.parametrize(
    "answers",
    [
        [[BALANCER, "192.0.2.8", "192.0.2.9"]],
        [[HOST, "192.0.2.2", "192.0.2.3"]],
        [None, None, [HOST, "192.0.2.1"]],
    ],
    ids=["cname to rotating addresses", "overlapping addresses", "resolving late"],
)
def test_domain_that_leads_to_the_load_balancer_passes_quietly(ingress, answers):
    ingress.records[HOST] = answers

    ingress.check()

    assert ingress.warnings == []


def test_proxy_in_front_of_a_closed_load_balancer_only_warns(ingress):
    ingress.records[HOST] = [[HOST, "198.51.100.7"]]
    ingress.closed, ingress.proxied = {443, 8022}, True

    ingress.check()

    ports, dns = ingress.warnings
    assert "8022 (SSH)" in ports
    assert "198.51.100.7" in dns


@pytest.mark.parametrize("has_dask", [True, False])
def test_only_what_the_platform_serves_is_tried(ingress, monkeypatch, has_dask):
    ingress.deployment.software, asked = RELEASES["2027.1"], []
    ingress.deployment.config.dask_gateway.is_enabled = has_dask
    ingress.closed = {8022, 8786, 9080}
    monkeypatch.setattr(endpoints, "_ask", lambda _, who, url: asked.append(url))

    ingress.check()
    endpoints.services_answer(ingress.deployment)

    assert [" closed on 8786 (Dask)." in each for each in ingress.warnings] == [True] * has_dask
    assert asked[1:] == [f"https://{HOST}/gateway/api/version"] * has_dask


def test_name_that_never_resolves_says_which_record_to_make(ingress):
    ingress.records[HOST] = [None]

    ingress.check()

    assert f"must lead to {BALANCER}" in ingress.warnings[0]


def test_closed_https_port_fails_unless_that_check_is_skipped(ingress):
    ingress.closed = {443}

    ingress.check("ports")
    with pytest.raises(checks.CheckFailedError, match=r"port 443.*--skip-check ports"):
        ingress.check()


def test_checks_are_skipped_by_flag_and_by_variable_and_a_misspelt_one_is_refused(monkeypatch):
    monkeypatch.setenv(checks.SKIP_VARIABLE, "dns, ports,")

    assert checks.skipped_checks(["images"]) == {"dns", "ports", "images"}
    with pytest.raises(RepotError, match="no check named port\\."):
        checks.skipped_checks("port")
