"""The DNS record, against a mock of Cloudflare's API."""

import json
from types import SimpleNamespace

import httpx
import pytest

from repot.clients.cloudflare import Record
from repot.commands.deploy.dns import find_record
from repot.config import load_config
from repot.errors import RepotError

ZONES = ("example.com", "example.co.uk", "lab.example.com")
BALANCER = "a1.elb.example.net"


@pytest.fixture
def cloudflare(monkeypatch):
    state = SimpleNamespace(records=[], writes=[])

    def answer(request):
        if request.headers["Authorization"] != "Bearer good":
            return httpx.Response(403, json={"success": False, "errors": [{"message": "Invalid"}]})
        path, name = request.url.path.removeprefix("/client/v4"), request.url.params.get("name")
        if request.method != "GET":
            state.writes.append((request.method, path, json.loads(request.content or "null")))
        zones = [{"id": each} for each in ZONES if each == name]
        result = zones if path == "/zones" else state.records
        return httpx.Response(200, json={"success": True, "result": result})

    monkeypatch.setattr(
        httpx, "request", httpx.Client(transport=httpx.MockTransport(answer)).request
    )
    return state


@pytest.mark.parametrize(
    ("domain", "zone", "address", "kind"),
    [
        ("example.com", "example.com", BALANCER, "CNAME"),
        ("nebari.example.co.uk", "example.co.uk", "192.0.2.1", "A"),
        ("a.b.lab.example.com", "lab.example.com", "2001:db8::1", "AAAA"),
    ],
)
def test_record_is_made_in_the_longest_zone_with_its_whole_name(
    cloudflare, domain, zone, address, kind
):
    Record("good\n", domain).point_to(address)

    made = {"type": kind, "name": domain, "content": address, "ttl": 1, "proxied": False}
    assert cloudflare.writes == [("POST", f"/zones/{zone}/dns_records", made)]


def test_moved_record_keeps_its_other_settings_and_its_neighbours(cloudflare):
    cloudflare.records += [
        {"id": "mail", "type": "MX", "content": "mail.example.com"},
        {"id": "old", "type": "A", "content": "192.0.2.1", "proxied": True},
    ]

    said = Record("good", "example.com").point_to(BALANCER)

    change = {"type": "CNAME", "name": "example.com", "content": BALANCER}
    assert cloudflare.writes == [("PATCH", "/zones/example.com/dns_records/old", change)]
    assert "led to 192.0.2.1" in said


def test_several_records_are_never_written(cloudflare):
    cloudflare.records += [{"id": n, "type": "A", "content": f"192.0.2.{n}"} for n in (1, 2)]
    record = Record("good", "example.com")

    assert record.point_to("192.0.2.2") is None
    with pytest.raises(RepotError, match="2 address records"):
        record.point_to("192.0.2.3")
    assert cloudflare.writes == []


@pytest.mark.parametrize(
    ("token", "domain", "cause"),
    [
        ("", "example.com", "Set CLOUDFLARE_TOKEN"),
        ("marker", "example.com", r"403 \(Invalid\)"),
        ("marker\N{RIGHT SINGLE QUOTATION MARK}", "example.com", "characters"),
        ("good", "example.org", "no zone"),
    ],
)
def test_token_is_proved_before_anything_is_applied(
    cloudflare, write_config, monkeypatch, token, domain, cause
):
    monkeypatch.setenv("CLOUDFLARE_TOKEN", token)
    changes = {"domain": domain, "dns": {"provider": "cloudflare", "auto_provision": True}}
    config = load_config(write_config(changes=changes))

    with pytest.raises(RepotError, match=cause) as raised:
        find_record(SimpleNamespace(config=config, lock=SimpleNamespace(adoption=None)))

    assert "marker" not in str(raised.value)


@pytest.mark.parametrize(("leads_to", "deleted"), [(BALANCER, ["own"]), ("new.example.net", [])])
def test_teardown_deletes_the_record_only_if_it_leads_to_the_load_balancer(
    cloudflare, leads_to, deleted
):
    cloudflare.records += [
        {"id": "note", "type": "TXT", "content": BALANCER},
        {"id": "own", "type": "CNAME", "content": leads_to},
    ]

    Record("good", "example.com").withdraw_from(BALANCER)

    path = "/zones/example.com/dns_records"
    assert cloudflare.writes == [("DELETE", f"{path}/{each}", None) for each in deleted]
