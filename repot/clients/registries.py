"""Asks registries and chart repositories, with no credentials, whether they have something."""

import re
from typing import Literal, NamedTuple

import httpx
import yaml

from repot.model.images import DOCKER_HUB
from repot.model.releases import ChartPin

_MANIFESTS = ", ".join(
    (
        "application/vnd.oci.image.index.v1+json",
        "application/vnd.oci.image.manifest.v1+json",
        "application/vnd.docker.distribution.manifest.list.v2+json",
        "application/vnd.docker.distribution.manifest.v2+json",
    )
)
_TIMEOUT = httpx.Timeout(30, connect=5)


class Answer(NamedTuple):
    """What a registry or a chart repository says of one image or chart."""

    status: Literal["found", "missing", "unknown"]
    detail: str = ""


def client() -> httpx.Client:
    return httpx.Client(timeout=_TIMEOUT, follow_redirects=True)


def ask_for_image(http: httpx.Client, reference: str) -> Answer:
    """Ask whether an image exists. `reference` must name its registry."""
    host, _, rest = reference.partition("/")
    tagged, _, digest = rest.partition("@")
    name, _, tag = tagged.partition(":")
    server = f"registry-1.{DOCKER_HUB}" if host == DOCKER_HUB else host
    url = f"https://{server}/v2/{name}/manifests/{digest or tag or 'latest'}"
    headers = {"Accept": _MANIFESTS}
    try:
        # Docker Hub counts a GET against the pulls that it allows.
        response = http.head(url, headers=headers)
        if response.status_code == httpx.codes.UNAUTHORIZED:
            response = http.head(url, headers=headers | _as_anyone(http, response))
    except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
        return Answer("unknown", f"{host} cannot be asked: {error}")
    return _answer(host, response)


def ask_for_chart(http: httpx.Client, pin: ChartPin) -> Answer:
    repository = pin.repository.rstrip("/")
    is_exact = re.fullmatch(r"v?\d+\.\d+\.\d+(?:[-+][\w.+-]+)?", pin.version)
    if repository.startswith("oci://"):
        if not is_exact:
            return Answer("unknown", "its version is a range")
        tag = pin.version.replace("+", "_")
        place = repository.removeprefix("oci://").rpartition("@")[2]  # Without any sign-in.
        return ask_for_image(http, f"{place}/{pin.name}:{tag}")
    try:
        response = http.get(f"{repository}/index.yaml")
        if not response.is_success:
            return _answer(response.url.host, response)
        entries = yaml.load(response.content, yaml.CBaseLoader)["entries"].get(pin.name) or ()
        versions = {_plain(each["version"]) for each in entries}
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        return Answer("unknown", f"its repository cannot be asked: {error}")
    except (yaml.YAMLError, LookupError, TypeError, AttributeError):
        return Answer("unknown", "its repository's index.yaml is no index of charts")
    if _plain(pin.version) in versions or (versions and not is_exact):
        return Answer("found")
    return Answer("missing", "its repository does not list it")


def _plain(version: str) -> str:
    """Return a version in the form in which Helm compares it."""
    return version.removeprefix("v").partition("+")[0]


def _as_anyone(http: httpx.Client, refusal: httpx.Response) -> dict[str, str]:
    """Return the headers with an anonymous token, which even a public image needs."""
    fields = dict(re.findall(r'(\w+)="([^"]*)"', refusal.headers.get("WWW-Authenticate", "")))
    if not (realm := fields.pop("realm", "")).startswith("https://"):
        return {}
    granted = http.get(realm, params=fields)
    answer = granted.json() if granted.is_success else {}
    token = answer.get("token") or answer.get("access_token")
    return {"Authorization": f"Bearer {token}"} if token else {}


def _answer(host: str, response: httpx.Response) -> Answer:
    if response.is_success:
        return Answer("found")
    if response.status_code == httpx.codes.NOT_FOUND:
        return Answer("missing", f"{host} does not have it")
    if response.status_code in (httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN):
        return Answer("unknown", f"it is private or withdrawn, and {host} does not say which")
    return Answer("unknown", f"{host} answered {response.status_code}")
