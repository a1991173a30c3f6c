"""Each way in, on a deployment of its own. The CLI's is in the shared journey."""

import json
import shutil
import sys

import pytest

import repot
from repot.model.stages import STAGES
from tests.live.checkout import Checkout
from tests.live.keycloak import Keycloak
from tests.live.released import released_code
from tests.support import EXAMPLES, ROOT

pytestmark = pytest.mark.live

LEAN = {"argo_workflows.enabled": False, "monitoring.enabled": False}


def has_the_realm(password):
    return Keycloak("root", password).call("GET", "/nebari")["enabled"]


def test_plain_pulumi_deploys_with_none_of_our_commands(tmp_path):
    checkout = Checkout(tmp_path, LEAN)
    clone, state = tmp_path / "clone", tmp_path / "state"
    for folder in (clone, state):
        folder.mkdir()
    for name in ("Pulumi.yaml", "__main__.py"):
        shutil.copy(ROOT / name, clone)
    (clone / ".venv").symlink_to(sys.prefix)

    def pulumi(*arguments, status=0):
        backend = {"PULUMI_BACKEND_URL": state.as_uri()}
        return checkout.run("pulumi", *arguments, status=status, cwd=clone, environment=backend)

    for stage in STAGES:
        pulumi("stack", "init", f"dev.{stage}")
        pulumi("config", "set", "config", str(checkout.config))
    key = "secrets.security.keycloak.initial_root_password"
    pulumi("config", "set", "--secret", "--path", key, "marker-from-pulumi", "-s", "dev.identity")
    too_early = pulumi("up", "--yes", "-s", "dev.addons", status=None)
    assert "Deploy the stack dev.cluster before this one" in too_early.stdout + too_early.stderr

    for stage in STAGES:
        pulumi("up", "--yes", "--skip-preview", "-s", f"dev.{stage}")

    assert has_the_realm("marker-from-pulumi")
    pulumi("preview", "--refresh", "--expect-no-changes", "-s", "dev.services")
    assert "marker-from-pulumi" not in "".join(checkout.printed)
    assert not checkout.config.with_suffix(".lock").exists()
    blocked = pulumi("destroy", "--yes", "-s", "dev.storage", status=None)
    assert "protect" in blocked.stdout + blocked.stderr
    for stage in reversed(STAGES):
        pulumi("state", "unprotect", "--all", "--yes", "-s", f"dev.{stage}")
        pulumi("destroy", "--yes", "--skip-preview", "-s", f"dev.{stage}")


def test_pulumi_up_after_prepare_makes_what_the_driver_would(tmp_path):
    checkout = Checkout(tmp_path, LEAN)
    ups = "".join(f"pulumi up --yes --skip-preview -s demo-dev.{stage}\n" for stage in STAGES)

    checkout.run("sh", "-ec", f'eval "$(repot prepare)"\n{ups}')

    outputs = checkout.pulumi(
        "stack", "output", "--json", "--show-secrets", "-s", "demo-dev.identity"
    )
    assert has_the_realm(json.loads(outputs.stdout)["root_password"])
    assert repot.plan(checkout.config).steps == ()
    checkout.pulumi("stack", "init", "second.cluster")
    again = checkout.pulumi("up", "--yes", "-s", "second.cluster", status=None)
    assert "deployed already, in the stacks demo-dev.<stage>" in again.stdout + again.stderr
    repot.destroy(checkout.config, delete_data=True)


def test_script_deploys_by_the_api_which_prints_nothing_and_spares_other_files(
    tmp_path, capfd, from_wheel
):
    settings = {**LEAN, "security.keycloak.initial_root_password": "scripted"}
    checkout = Checkout(tmp_path, settings, from_wheel)
    own = [tmp_path / each for each in (".gitignore", "Pulumi.yaml", "stages/notes.txt")]
    for each in own:
        each.parent.mkdir(exist_ok=True)
        each.write_text("mine")

    done = checkout.run(sys.executable, str(EXAMPLES / "scripted_deploy.py"), str(checkout.config))

    assert done.stderr == ""
    assert "demo-dev.services: deployed" in done.stdout
    assert has_the_realm("scripted")
    for stage in STAGES:
        checkout.pulumi("preview", "--expect-no-changes", "-s", f"demo-dev.{stage}")
    with pytest.raises(repot.DeclinedError):
        repot.destroy(checkout.config, delete_data=True, confirm=lambda plan: False)
    assert has_the_realm("scripted")
    destroyed = repot.destroy(checkout.config, delete_data=True)
    assert {step.op for step in destroyed.steps} == {"delete"}
    assert capfd.readouterr() == ("", "")
    assert {each.read_text() for each in own} == {"mine"}


def test_program_that_was_written_for_the_first_release_deploys_from_the_built_wheel(
    tmp_path, core, from_wheel
):
    checkout = Checkout(tmp_path)
    program = released_code(tmp_path / "released") / "examples/own_program"
    with (program / "__main__.py").open("a") as source:
        source.write('pulumi.export("from", __import__("inspect").getfile(DataVolume))\n')
    environment = {**from_wheel, "PULUMI_BACKEND_URL": tmp_path.as_uri()}

    def pulumi(*arguments):
        return checkout.run("pulumi", *arguments, cwd=program, environment=environment).stdout

    pulumi("stack", "init", "own")
    pulumi("up", "--yes", "--skip-preview")

    assert pulumi("stack", "output", "from").startswith(
        f"{from_wheel['PYTHONPATH']}/repot/components"
    )
    claim = core.read_namespaced_persistent_volume_claim("results", "default")
    assert claim.spec.resources.requests == {"storage": "10Gi"}
