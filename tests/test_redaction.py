import json
from urllib.parse import quote

import pytest
from ruamel.yaml import YAML

from repot import redaction
from repot.engine.events import Event, EventSink
from repot.errors import RepotError


@pytest.mark.parametrize(
    ("address", "shown", "secret"),
    [
        ("oci://bot:pw@host.example/charts", "oci://[secret]@host.example/charts", "pw"),
        ("postgresql://u:pw@db/x", "postgresql://[secret]@db/x", "pw"),
        ("git+ssh://u:pw@host/r", "git+ssh://[secret]@host/r", "pw"),
        ("https://u:a/b?c#d@host.example/x", "https://[secret]@host.example/x", "a/b?c#d"),
        ("https://u:12/b@host.example/x", "https://[secret]@host.example/x", "12/b"),
        ("https://me@corp.com:pw@host.example", "https://[secret]@host.example", "pw"),
        ('https://u:[é]"@host.example', "https://[secret]@host.example", '[é]"'),
        ("https://token@host.example/r@v1", "https://[secret]@host.example/r@v1", "token"),
        ("https://host.example/t/tk/main", "https://host.example/t/[secret]/main", "tk"),
        ("https://host.example/?a=1&sig=tk", "https://host.example/?a=1&sig=[secret]", "tk"),
        ("x @ git+https://u:pw@h.example/x@v1", "x @ git+https://[secret]@h.example/x@v1", "pw"),
    ],
)
def test_credential_in_an_address_is_found_and_masked(address, shown, secret):
    assert redaction.mask_credentials(address) == shown
    assert list(redaction.credentials_in(address)) == [secret]


@pytest.mark.parametrize(
    "address",
    [
        "git+https://github.com/a/b@v1",
        "ssh://git@github.com/a/b",
        "oci://registry.example:5000/a@sha256:0f",
        "file:///data/t/state",
        "awskms://alias/x?region=us-west-2",
    ],
)
def test_address_with_no_credential_stays_as_it_is(address):
    assert redaction.redact(address) == redaction.mask_credentials(address) == address


def test_secret_is_found_however_it_was_escaped(tmp_path):
    secret = "MK 'one' \"two\" <a&b> \\ é " + "long words " * 10 + "MK"
    YAML().dump({"key": secret}, tmp_path / "folded.yaml")
    spellings = [
        json.dumps(secret),
        json.dumps(json.dumps(secret, ensure_ascii=False)),
        json.dumps(secret, ensure_ascii=False)
        .replace("&", r"\u0026")
        .replace("<", r"\u003c")
        .replace(">", r"\u003e"),
        quote(secret, safe=""),
        repr(secret),
        (tmp_path / "folded.yaml").read_text(),
    ]

    assert [each for each in spellings if "MK" in redaction.hide(each, [secret])] == []


def test_registered_secret_is_masked_in_errors_and_events_but_a_plain_word_is_not():
    redaction.register(["s3cret-value", "password"])
    heard = []

    EventSink(heard.append).emit(Event("notice", None, "root-password is s3cret-value"))

    assert heard[0].message == "root-password is [secret]"
    assert str(RepotError("It said s3cret-value.")) == "It said [secret]."


def test_error_of_a_callback_is_raised_again_by_every_later_event():
    def fail_once(event):
        if event.message == "first":
            raise BrokenPipeError

    events = EventSink(fail_once)

    for message in ("first", "second"):
        with pytest.raises(BrokenPipeError):
            events.emit(Event("progress", None, message))
