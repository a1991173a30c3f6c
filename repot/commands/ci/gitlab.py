"""A GitLab pipeline, as a file that `.gitlab-ci.yml` includes."""

from typing import Any

from repot.clouds.ci_access import TOKEN_FILE, WRITE_KUBECONFIG, Claims, setup_files
from repot.commands.ci.subject import INPUTS, REVIEWED, Generated, Subject, as_yaml

_HOW_TO_DEPLOY = "A merge shows its plan in the job's log. Run a pipeline with that PLAN_ID."
_MAIN = ".gitlab-ci.yml"


def generate(subject: Subject) -> Generated:
    name, settings, access = subject.name, subject.config.ci_cd, subject.access
    on_branch = f'$CI_COMMIT_BRANCH == "{settings.branch}"'

    def job(source: str, script: str, **more: Any) -> dict[str, Any]:
        started = f'$CI_PIPELINE_SOURCE == "{source}"'
        is_proposed = source == "merge_request_event"
        rule: dict[str, Any] = {"if": started if is_proposed else f"{started} && {on_branch}"}
        if is_proposed or source == "push":
            rule["changes"] = subject.watched
        return {"extends": f".{name}", "rules": [rule], "script": [script], **more}

    deploy, in_turn = (
        subject.command("deploy", "--yes"),
        {"stage": "deploy", "resource_group": name},
    )
    any_branch = subject.plans_pull_requests
    plan = {f"{name}-plan": job("merge_request_event", subject.command("plan"))}
    pipeline = {
        "variables": {key: {"value": "", "description": said} for key, said in INPUTS.items()},
        f".{name}": _common(subject),
        **(plan if any_branch else {}),
        f"{name}-plan-merged": job("push", subject.command("plan")),
        f"{name}-deploy": job("web", f'{REVIEWED}{deploy} "$@"\n', **in_turn, when="manual"),
        f"{name}-drift": job("schedule", subject.command("drift")),
    }
    own = f"{subject.folder}/gitlab-ci.yml"
    files = {own: as_yaml("Plans, deploys a reviewed plan, and looks for drift.", pipeline)}
    sub = f"project_path:{subject.repository}"
    sub += "" if any_branch else f":ref_type:branch:ref:{settings.branch}"
    setup = setup_files(
        subject.access, subject.config, name, Claims(f"https://{subject.host}", sub)
    )
    files |= {f"{subject.folder}/{file}": text for file, text in setup.items()}
    steps = [f"Add a pipeline schedule on {settings.branch}, which then looks for drift."]
    if not (subject.root / _MAIN).exists():
        files[_MAIN] = as_yaml("The project's pipelines.", {"include": [{"local": own}]})
    elif own.encode() not in (subject.root / _MAIN).read_bytes():
        steps.append(
            f"Add `- local: {own}` under `include` in {_MAIN}, and take out Nebari's jobs."
        )
    if setup and any_branch:
        steps.append(
            "Set the project's `ci_id_token_sub_claim_components` to [project_path], by its API."
        )
    if setup:
        steps.append(
            f"Run `sh {subject.folder}/setup.sh`, and give the project the variables it prints."
        )
    if secrets := [*subject.secrets, *access.secrets]:
        kind = "masked" if any_branch else "masked and protected"
        steps.append(f"Give the project these {kind} variables: {', '.join(secrets)}.")
    return Generated(files, [*steps, *access.advice, _HOW_TO_DEPLOY])


def _common(subject: Subject) -> dict[str, Any]:
    access, settings = subject.access, subject.config.ci_cd
    sign_in = [WRITE_KUBECONFIG] if "KUBECONFIG_TEXT" in access.secrets else []
    token = {"id_tokens": {"OIDC_TOKEN": {"aud": access.audience}}} if access.audience else {}
    if token:
        sign_in += [f'printf %s "$OIDC_TOKEN" > {TOKEN_FILE}', *access.with_token_file]
    return {
        "image": "python:3.12-slim",
        "environment": subject.name,
        "timeout": "4h",
        **token,
        "before_script": [*subject.installation, *sign_in, *settings.before_script],
        **({"after_script": settings.after_script} if settings.after_script else {}),
    }
