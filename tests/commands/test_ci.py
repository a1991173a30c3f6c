import json
import os
import subprocess
import sys
from fnmatch import fnmatch

import pytest
from ruamel.yaml import YAML

import repot
from repot.model.clouds.registry import PROVIDERS
from tests import plugin
from tools.toolchain.programs import conda

GIVEN = {
    "install": "git+https://example.com/repot@v1",
    "git_url": "https://ada:marker@example.com/lab/platform.git",
    "image": "example.com/repot:1",
}
REACHABLE = [each for each in PROVIDERS if each != "local"]
WORKFLOW = ".github/workflows/repot-demo-dev.yaml"


@pytest.fixture
def generate(write_config, tmp_path):
    def generate(kind, provider="aws", changes=None, **given):
        state = {"state.url": "s3://state"} if provider == "existing" else {}
        config = write_config(provider, state | (changes or {}))
        made = repot.generate_ci(config, kind=kind, **GIVEN | given)
        return {str(each.relative_to(tmp_path)): each.read_text() for each in made.files}

    return generate


def words_given_to_repot(script, folder, variables):
    (folder / "repot").write_text("#!/bin/sh\nprintf '%s\\n' \"$@\"\n")
    (folder / "repot").chmod(0o755)
    environment = {"PATH": f"{folder}:{os.defpath}", **variables}
    return subprocess.check_output(
        ["sh", "-ec", script], env=environment, cwd=folder, text=True
    ).splitlines()


@pytest.mark.full
@pytest.mark.parametrize("provider", REACHABLE)
def test_actionlint_and_shellcheck_pass_the_workflow_and_its_script(generate, tmp_path, provider):
    programs = conda("actionlint", "actionlint=1.7", "shellcheck") / "bin"
    github = {"type": "GitHub"}
    files = generate("github-actions", provider, {"security.authentication": github})

    subprocess.run(
        [programs / "actionlint", f"-shellcheck={programs}/shellcheck", WORKFLOW],
        cwd=tmp_path,
        check=True,
    )
    for script in (each for each in files if each.endswith(".sh")):
        subprocess.run([programs / "shellcheck", script], cwd=tmp_path, check=True)


@pytest.mark.parametrize("provider", REACHABLE)
@pytest.mark.parametrize("kind", ["github-actions", "gitlab-ci", "cronjob"])
def test_files_name_secrets_and_hold_none(generate, monkeypatch, kind, provider):
    monkeypatch.setenv("NEBARI_SECRET__theme__jupyterhub__welcome", "marker")

    texts = "".join(generate(kind, provider).values())

    assert "marker" not in texts
    assert "@ git+https://example.com/repot@v1" in texts
    assert ("NEBARI_SECRET__theme__jupyterhub__welcome:" in texts) == (kind == "github-actions")


def test_manual_inputs_become_flags_and_nothing_else(generate, tmp_path):
    step = YAML().load(generate("github")[WORKFLOW])["jobs"]["deploy"]["steps"][-1]
    typed = {"ALLOW_DATA_LOSS": "home * $(id);--x", "ALLOW_OUTAGE": "", "PLAN_ID": "a b"}

    assert words_given_to_repot(step["run"], tmp_path, typed) == [
        *("deploy", "--yes", "--config=nebari-config.yaml"),
        "--plan=a b",
        *(f"--allow-data-loss={each}" for each in ("home", "*", "$(id);--x")),
    ]


def test_merge_on_gitlab_only_plans_and_keeps_the_operators_scripts(generate, tmp_path):
    (tmp_path / ".gitlab-ci.yml").write_text("# Nebari's")
    settings = {"type": "gitlab-ci", "branch": "production", "before_script": ["echo 'a: b' # c"]}

    pipeline = YAML().load(
        generate(None, "aws", {"ci_cd": settings})["ci/repot-demo-dev/gitlab-ci.yml"]
    )

    merged = pipeline["repot-demo-dev-plan-merged"]
    assert "production" in merged["rules"][0]["if"]
    assert words_given_to_repot(merged["script"][0], tmp_path, {})[0] == "plan"
    assert pipeline[".repot-demo-dev"]["before_script"][-1] == "echo 'a: b' # c"
    assert (tmp_path / ".gitlab-ci.yml").read_text() == "# Nebari's"


def test_edited_pipeline_is_never_overwritten_and_then_nothing_is_written(generate, tmp_path):
    assert generate("github") == generate("github")
    (tmp_path / WORKFLOW).write_text("edited")
    (tmp_path / "ci/repot-demo-dev/setup.sh").unlink()

    with pytest.raises(repot.RefusedError, match=WORKFLOW):
        generate("github")

    assert (tmp_path / WORKFLOW).read_text() == "edited"
    assert not (tmp_path / "ci/repot-demo-dev/setup.sh").exists()


def test_aws_policy_covers_the_state_bucket_and_not_the_pipelines_own_role(generate):
    policy = json.loads(generate("github")["ci/repot-demo-dev/policy.json"])
    allowed = {each["Sid"]: each["Resource"] for each in policy["Statement"]}

    def covers(sid, arn):
        return any(fnmatch(f"arn:aws:{arn}", each) for each in allowed[sid])

    assert covers("State", "s3:::repot-state-demo-dev-123456789012/.pulumi/meta.yaml")
    assert covers("ItsRolesAndPolicies", "iam::1:policy/eks-worker-autoscaling-demo-dev")
    assert not covers("ItsRolesAndPolicies", "iam::1:role/repot-demo-dev")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"kind": None}, "Name a kind"),
        ({"provider": "local"}, "one machine"),
        ({"changes": {"terraform_state.type": "local"}}, "in a folder"),
        ({"install": "repot"}, "--install"),
        ({"install": "https://a:b@example.com/repot.whl"}, "no password"),
        ({"git_url": "https://example.com/${{ a }}"}, "--git-url"),
        ({"schedule": "hourly"}, "--schedule must be"),
        ({"kind": "cronjob", "image": None}, "--image"),
    ],
)
def test_what_could_not_work_is_named_and_writes_nothing(generate, tmp_path, arguments, said):
    with pytest.raises(repot.RepotError, match=said):
        generate(**{"kind": "github"} | arguments)

    assert [each.name for each in tmp_path.iterdir()] == ["nebari-config.yaml"]


@pytest.mark.parametrize("asked", [False, True])
@pytest.mark.parametrize(
    ("kind", "event"), [("github", "pull_request"), ("gitlab", "merge_request")]
)
def test_proposed_changes_get_credentials_only_on_request(generate, kind, event, asked):
    texts = "".join(generate(kind, plan_pull_requests=asked).values())

    assert (event in texts) == asked
    assert (":ref_type:branch:ref:main" in texts) == (kind == "gitlab" and not asked)


@pytest.mark.parametrize("kind", ["github", "gitlab"])
def test_nothing_is_deployed_without_the_id_of_a_reviewed_plan(generate, tmp_path, kind):
    files = generate(kind)
    if kind == "github":
        jobs = YAML().load(files[WORKFLOW])["jobs"].values()
        scripts = [job["steps"][-1]["run"] for job in jobs]
    else:
        jobs = YAML().load(files["ci/repot-demo-dev/gitlab-ci.yml"]).values()
        scripts = [job["script"][0] for job in jobs if "script" in job]

    (deploy,) = (script for script in scripts if "repot deploy" in script)

    with pytest.raises(subprocess.CalledProcessError) as failed:
        words_given_to_repot(deploy, tmp_path, {"PLAN_ID": ""})
    assert failed.value.stdout == ""


def test_edit_of_a_base_or_of_the_project_starts_a_plan(generate, tmp_path):
    (tmp_path / "base.yaml").write_text("domain: lab.example.com\n")

    workflow = YAML().load(generate("github", changes={"extends": "base.yaml"})[WORKFLOW])

    assert {"base.yaml", "nebari-config.pulumi/**/*"} <= set(workflow["on"]["push"]["paths"])


@pytest.mark.full
@pytest.mark.parametrize(
    ("origin", "installed"),
    [
        (None, "repot-datasette=="),
        (
            {"url": "https://example.com/plugin", "vcs_info": {"vcs": "git", "commit_id": "abc"}},
            "repot-datasette @ git+https://example.com/plugin@abc",
        ),
        ({"url": "file:///home/ada/plugin", "dir_info": {}}, None),
    ],
    ids=["index", "git", "folder"],
)
def test_pipeline_installs_each_plugin_from_where_it_came(
    write_config, tmp_path, origin, installed
):
    site = plugin.install(tmp_path / "built")
    if origin:
        (next(site.glob("*.dist-info")) / "direct_url.json").write_text(json.dumps(origin))
    config = write_config("aws", {"datasette": {"group": "users"}})
    script = f"import repot; repot.generate_ci({str(config)!r}, kind='github', **{GIVEN!r})"

    done = subprocess.run(
        [sys.executable, "-c", script],
        env={**os.environ, "PYTHONPATH": str(site)},
        capture_output=True,
        text=True,
    )

    if installed:
        assert installed in (tmp_path / WORKFLOW).read_text()
    else:
        assert "cannot install repot-datasette" in done.stderr
