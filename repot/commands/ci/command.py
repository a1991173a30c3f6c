"""Generates the files with which a CI service or a CronJob runs repot."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from repot.commands.ci import cronjob, github, gitlab
from repot.commands.ci.subject import Generated, Subject, subject_of
from repot.config.path import DEFAULT_CONFIG, ConfigPath
from repot.errors import RefusedError, RepotError

_KINDS: dict[str, Callable[[Subject], Generated]] = {
    "github-actions": github.generate,
    "gitlab-ci": gitlab.generate,
    "cronjob": cronjob.generate,
}
_SHORT = {"github": "github-actions", "gitlab": "gitlab-ci"}


@dataclass(frozen=True)
class Pipeline:
    """The files that `generate_ci` has made, and what the operator must do next."""

    files: list[Path]
    next_steps: list[str]


def generate_ci(
    config: ConfigPath = DEFAULT_CONFIG,
    *,
    kind: str | None = None,
    install: str | None = None,
    git_url: str | None = None,
    schedule: str | None = None,
    image: str | None = None,
    plan_pull_requests: bool = False,
) -> Pipeline:
    """Write a pipeline into the config's Git checkout. If a file is in the way, write none.

    `kind` is github-actions, gitlab-ci or cronjob, and by default the config's `ci_cd.type`.
    `install` is the URL from which pip installs repot. With `plan_pull_requests`, every branch
    gets the deploy's credentials.
    """
    subject = subject_of(Path(config), install, git_url, schedule, image)
    subject = replace(subject, plans_pull_requests=plan_pull_requests)
    named = kind or subject.config.ci_cd.type
    if (generate := _KINDS.get(_SHORT.get(named, named))) is None:
        raise RepotError(f"Name a kind of pipeline: {', '.join(_KINDS)}.")
    generated = generate(subject)
    files = {subject.root / name: text.encode() for name, text in generated.files.items()}
    present = [path for path in files if os.path.lexists(path)]
    if edited := [str(it) for it in present if not it.is_file() or it.read_bytes() != files[it]]:
        raise RefusedError(
            f"Nothing was written, since these exist and differ: {', '.join(edited)}. "
            "Move them away, generate again, and carry your edits over."
        )
    for path in sorted(files.keys() - present):
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            file.write(files[path])
    return Pipeline(list(files), generated.next_steps)
