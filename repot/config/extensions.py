"""What operators add to the platform: charts, containers and a private registry."""

from typing import Annotated

from pydantic import Field, SecretStr

from repot.config.base import FreeForm, Line, ObjectName, Section, matching

UrlPath = Annotated[
    str, matching(r"[\w./-]*", "a URL path of letters, digits, '-', '_', '.' and '/'")
]


class HelmExtension(Section):
    name: ObjectName
    repository: str
    chart: Line
    version: Line
    overrides: FreeForm = Field(default_factory=dict)


class ExtensionVariable(Section):
    name: Line
    value: str


class ContainerExtension(Section):
    name: ObjectName
    image: Line
    urlslug: UrlPath
    private: bool = False
    oauth2client: bool = False
    keycloakadmin: bool = False
    jwt: bool = False
    nebariconfigyaml: bool = False
    logout: UrlPath | None = None
    envs: list[ExtensionVariable] | None = None


class ExternalRegistry(Section):
    enabled: bool = False
    access_key_id: SecretStr | None = None
    secret_access_key: SecretStr | None = None
    extcr_account: str | None = None
    extcr_region: str | None = None
