"""`repot doctor`."""

import json


def test_doctor_names_what_is_missing_and_skips_what_rests_on_it(run, write_config, monkeypatch):
    monkeypatch.setenv("KUBECONFIG", str(write_config().with_name("absent")))

    status, out, _ = run("doctor", "--json")

    found = {each["name"]: each for each in json.loads(out)["checks"]}
    assert (status, found["config"]["status"], found["state"]["status"]) == (1, "passed", "skipped")
    assert "the context loopback" in found["credentials"]["message"]
