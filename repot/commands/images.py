"""The images and charts that a deployment needs, and whether they can still be had."""

from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import Any

from repot.clients import registries
from repot.commands.render import replay_offline
from repot.config import Config
from repot.config.path import DEFAULT_CONFIG, ConfigPath
from repot.deployment.deployment import Deployment
from repot.deployment.load import load
from repot.engine.declaration import Declaration
from repot.errors import RepotError
from repot.guard.plan import Plan
from repot.model import pins
from repot.model.artifacts import chart_of, images_of, images_within
from repot.model.chart_images import CHART_IMAGES
from repot.model.images import mirrored, mirrored_within, origin, qualified
from repot.model.properties import Properties, reveal, some_of
from repot.model.releases import RELEASES, ChartPin
from repot.redaction import hide, mask_credentials

_QUESTIONS_AT_ONCE = 16


@dataclass(frozen=True, kw_only=True)
class ListedImage:
    """An image that a deployment needs, and whether it can still be pulled."""

    reference: str  # What the cluster pulls.
    origin: str  # What a mirror copies. Without `registry_mirror` it is the same.
    status: str | None = None  # After a check: found, missing or unknown.
    detail: str = ""
    unmaintained: str = ""  # Why it gets no fixes, if it is one of those that release 2027.1 keeps.


@dataclass(frozen=True, kw_only=True)
class ListedChart:
    """A Helm chart that a deployment needs, and whether it is still published."""

    repository: str
    name: str
    version: str
    images_listed: bool  # repot does not know the images of an extension's chart.
    status: str | None = None
    detail: str = ""


@dataclass(frozen=True)
class Software:
    """The images and charts that a deployment needs."""

    images: tuple[ListedImage, ...]
    charts: tuple[ListedChart, ...]

    def having(self, status: str) -> list[str]:
        """Return the name of each image and chart that has this status, with the reason."""
        named: list[tuple[str, ListedImage | ListedChart]] = [
            *((each.reference, each) for each in self.images),
            *((f"the chart {each.name} {each.version}", each) for each in self.charts),
        ]
        return [f"{name} ({it.detail})" for name, it in named if it.status == status]


@dataclass
class _Needs:
    images: set[str] = field(default_factory=set)
    charts: set[ChartPin] = field(default_factory=set)

    def add(self, resources: Iterable[tuple[str, Properties]]) -> None:
        for type_, inputs in resources:
            self.images |= images_of(type_, inputs)
            self.charts.update(filter(None, [chart_of(type_, inputs)]))


def images(config: ConfigPath = DEFAULT_CONFIG, *, check: bool = False) -> Software:
    """List every image and chart of a config.

    Only `check`, which asks for each, needs the network.
    """
    loaded = load(config)
    needs = _declared(replay_offline(config), loaded)
    if loaded.backup:  # Without a schedule, no stack declares its Jobs.
        restic = loaded.backup.image or RELEASES[loaded.release].images["restic"]
        needs.images.add(qualified(mirrored(restic, loaded.registry_mirror)))
    listed = _listed(needs, loaded)
    return _without_secrets(_checked(listed) if check else listed, loaded)


def require_published(deployment: Deployment, plan: Plan) -> None:
    """Refuse a plan whose new images or charts are gone.

    A withdrawn image never blocks an unrelated change.
    """
    backend, config = deployment.backend, deployment.config
    steps = (it for it in plan.steps if it.op != "delete" and it.type.startswith("kubernetes:"))
    changing = {*(each.stack for each in steps), *plan.deferred}
    if not (stages := [each for each in backend.states if backend.name(each) in changing]):
        return
    with deployment.replayer() as replayer:
        declared = replayer.deployment()
    needs, running = _declared({stage: declared[stage] for stage in stages}, config), _Needs()
    stored = [each for state in backend.states.values() for each in state.managed.values()]
    running.add((each["type"], reveal(each.get("inputs") or {})) for each in stored)
    new = _Needs(needs.images - running.images, needs.charts - running.charts)
    found = _without_secrets(_checked(_listed(new, config)), config)
    if missing := found.having("missing"):
        raise RepotError(
            "\n  ".join(["Nothing was applied, because these cannot be had:", *missing])
            + "\nName others in the config, or put copies where `registry_mirror` says. "
            "If the cluster can pull them, add `--skip-check images`."
        )
    if unknown := found.having("unknown"):
        deployment.say("warning", None, f"Not checked: {some_of(unknown, 3)}.")


def _declared(stacks: Mapping[str, Declaration], config: Config) -> _Needs:
    needs = _Needs()
    needs.add((each.type, each.plain) for stack in stacks.values() for each in stack if each.custom)
    if "services" in stacks and config.dask_gateway.is_enabled:
        # Dask's are in one JSON text with generated tokens, which a replay does not know.
        profiles = config.profiles.model_dump()["dask_worker"]
        dask = [{"image": config.default_images.dask_worker}, profiles]
        needs.images |= images_within(mirrored_within(dask, config.registry_mirror))
    return needs


def _listed(needs: _Needs, config: Config) -> Software:
    return Software(
        tuple(
            _listed_image(reference, config.registry_mirror) for reference in sorted(needs.images)
        ),
        tuple(
            ListedChart(
                repository=pin.repository,
                name=pin.name,
                version=pin.version,
                images_listed=(pin.name, pin.version) in CHART_IMAGES,
            )
            for pin in sorted(needs.charts, key=lambda it: (it.name, it.version, it.repository))
        ),
    )


def _listed_image(reference: str, mirror: str | None) -> ListedImage:
    source = origin(reference, mirror)
    reasons = {pins.IMAGES[part].rpartition(":")[0]: why for part, why in pins.UNMAINTAINED.items()}
    name = source.partition("@")[0].partition(":")[0]
    return ListedImage(reference=reference, origin=source, unmaintained=reasons.get(name, ""))


def _without_secrets(software: Software, config: Config) -> Software:
    secrets = config.secret_texts(apart_from=("security", "keycloak", "initial_root_password"))

    def masked(each: Any) -> Any:
        texts = {name: text for name, text in vars(each).items() if isinstance(text, str)}
        return replace(each, **{k: hide(mask_credentials(it), secrets) for k, it in texts.items()})

    return Software(tuple(map(masked, software.images)), tuple(map(masked, software.charts)))


def _checked(listed: Software) -> Software:
    with registries.client() as http, ThreadPoolExecutor(_QUESTIONS_AT_ONCE) as pool:

        def image(each: ListedImage) -> ListedImage:
            status, detail = registries.ask_for_image(http, each.reference)
            return replace(each, status=status, detail=detail)

        def chart(each: ListedChart) -> ListedChart:
            pin = ChartPin(each.repository, each.name, each.version)
            status, detail = registries.ask_for_chart(http, pin)
            return replace(each, status=status, detail=detail)

        asked = pool.map(image, listed.images), pool.map(chart, listed.charts)
        return Software(tuple(asked[0]), tuple(asked[1]))
