"""A GitHub Actions workflow."""

import shlex
from typing import Any

from repot.clouds.ci_access import WRITE_KUBECONFIG, Claims, setup_files
from repot.commands.ci.subject import INPUTS, REVIEWED, Generated, Subject, as_yaml

_ISSUER = "https://token.actions.githubusercontent.com"
_DAILY = "17 6 * * *"
_HOW_TO_DEPLOY = (
    "A merge shows its plan in the run's summary. Run the workflow with that plan's ID."
)
_SCHEDULED = "github.event_name == 'schedule'"
# A fork's pull request gets neither secrets nor a token.
_OWN_PULL_REQUEST = "github.event.pull_request.head.repo.full_name == github.repository"


def generate(subject: Subject) -> Generated:
    name, branch, access = subject.name, subject.config.ci_cd.branch, subject.access
    changes = {"branches": [branch], "paths": subject.watched}
    inputs: dict[str, dict[str, Any]] = {
        key.lower(): {"description": said, "type": "string"} for key, said in INPUTS.items()
    }
    inputs["plan_id"]["required"] = True
    in_turn = {"concurrency": {"group": name, "cancel-in-progress": False}}
    plan = f'{subject.command("plan", "--format=markdown")} >> "$GITHUB_STEP_SUMMARY"'
    deploy = {
        "run": f'{REVIEWED}{subject.command("deploy", "--yes")} "$@"\n',
        "env": {key: f"${{{{ inputs.{key.lower()} }}}}" for key in INPUTS},
    }
    on_branch = f"github.ref_name == '{branch}'"
    is_asked = f"github.event_name == 'workflow_dispatch' && {on_branch}"
    is_planned, proposed = f"github.event_name == 'push' && {on_branch}", {}
    if subject.plans_pull_requests:
        is_planned, proposed = f"({is_planned}) || {_OWN_PULL_REQUEST}", {"pull_request": changes}
    workflow = {
        "name": name,
        "on": {
            **proposed,
            "push": changes,
            "schedule": [{"cron": subject.schedule or _DAILY}],
            "workflow_dispatch": {"inputs": inputs},
        },
        "permissions": {"contents": "read", "id-token": "write"},
        "jobs": {
            "plan": _job(subject, is_planned, {"run": plan}),
            "deploy": _job(subject, is_asked, deploy, **in_turn),
            "drift": _job(subject, _SCHEDULED, {"run": subject.command("drift")}),
        },
    }
    claims = Claims(_ISSUER, f"repo:{subject.repository}:environment:{name}")
    setup = setup_files(subject.access, subject.config, name, claims)
    files = {
        f".github/workflows/{name}.yaml": as_yaml(
            "Plans, deploys a reviewed plan, and looks for drift.", workflow
        ),
        **{f"{subject.folder}/{file}": text for file, text in setup.items()},
    }
    guard = (
        "require a review" if proposed else f"allow only the branch {branch} and the default one"
    )
    steps = [f"Make the environment {name} in the repository's settings, and {guard} for it."]
    if setup:
        steps.append(
            f"Run `sh {subject.folder}/setup.sh`, and give it the variables that it prints."
        )
    if secrets := [*subject.secrets, *access.secrets]:
        steps.append(f"Give the environment these secrets: {', '.join(map(_stored, secrets))}.")
    return Generated(files, [*steps, *access.advice, _HOW_TO_DEPLOY])


def _job(subject: Subject, condition: str, step: dict[str, Any], **more: Any) -> dict[str, Any]:
    access = subject.access
    variables = {
        **{name: f"${{{{ vars.{name} }}}}" for name in access.variables if "SUBSCRIPTION" in name},
        **{
            name: f"${{{{ secrets.{_stored(name)} }}}}"
            for name in (*subject.secrets, *access.secrets)
        },
    }
    # A schedule starts on the default branch, which need not be the one that is deployed.
    ref = {"ref": subject.config.ci_cd.branch} if condition == _SCHEDULED else {}
    given = variables | step.get("env", {})
    script = f"{WRITE_KUBECONFIG}\n{step['run']}" if "KUBECONFIG_TEXT" in given else step["run"]
    return {
        "if": condition,
        "runs-on": "ubuntu-latest",
        "environment": subject.name,
        **more,
        "steps": [
            {"uses": "actions/checkout@v4", "with": {"persist-credentials": False, **ref}},
            {"uses": "actions/setup-python@v5", "with": {"python-version": "3.12"}},
            {"run": f"pip install {shlex.join(subject.requirements)}"},
            *access.github_steps,
            {"run": script, **({"env": given} if given else {})},
        ],
    }


def _stored(variable: str) -> str:
    """Return the name of a variable's secret.

    GitHub keeps names that start with GITHUB_ for itself.
    """
    return (f"SIGN_IN_{variable}" if variable.startswith("GITHUB_") else variable).upper()
