"""Where state is kept, and what runs the deploys."""

import re
from typing import Annotated, Literal
from urllib.parse import parse_qsl

from pydantic import AfterValidator, BeforeValidator, Field

from repot.config.base import GitBranch, Line, Section, untyped

_CREDENTIAL_PARAMETER = r"(?i)secret|passw|token|credential|signature|^sig$|(access|account)_?key"


def _without_credentials(url: str) -> str:
    query = url.partition("?")[2]
    # A password may itself hold a slash, so a URL parser would take it for part of the path.
    signs_in = re.match(r"(?!file:)[^/]*//(?:[^/]*@|[^/:]*:.*@)", url)
    if signs_in or any(re.search(_CREDENTIAL_PARAMETER, name) for name, _ in parse_qsl(query)):
        raise ValueError(
            "holds credentials, which would be copied to the lock file; "
            "remove them, and give them in the backend's own environment variables"
        )
    return url


def _has_scheme(url: str) -> str:
    if not re.match(r"[a-z][a-z0-9+.-]*://.", url):
        raise ValueError("must be a Pulumi backend's URL, such as s3://bucket or file:///folder")
    return url


class State(Section):
    dumped_if_set = ("url", "secrets_provider")

    url: (
        Annotated[Line, AfterValidator(_without_credentials), AfterValidator(_has_scheme)] | None
    ) = None
    secrets_provider: Annotated[Line, AfterValidator(_without_credentials)] | None = None


class TerraformState(Section):
    type: Literal["remote", "local", "existing"] = "remote"
    backend: str | None = None
    config: dict[str, str] = Field(default_factory=dict)


class CiCd(Section):
    type: Literal["none", "github-actions", "gitlab-ci"] = "none"
    branch: GitBranch = "main"
    commit_render: bool = True
    before_script: Annotated[list[object], BeforeValidator(untyped)] = Field(default_factory=list)
    after_script: Annotated[list[object], BeforeValidator(untyped)] = Field(default_factory=list)
