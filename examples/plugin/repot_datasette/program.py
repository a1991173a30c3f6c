"""The plugin's part of the services stack."""

import pulumi

from repot.components.kit import (
    Component,
    Container,
    Exposure,
    Mount,
    Platform,
    Port,
    Route,
    RouteArgs,
    Rule,
    Workload,
    WorkloadArgs,
    claim_volume,
    generate,
    secret,
)
from repot_datasette import Settings

PATH, PORT = "/datasette/", 8001


class Datasette(Component):
    def __init__(self, name: str, settings: Settings, platform: Platform) -> None:
        super().__init__("example:datasette:Datasette", name, platform.opts)
        site = platform.site
        key = generate(self, "cookie-secret", "the key of Datasette's cookies")
        stored = secret(self, "keys", site, name, {"cookie": key})
        container = Container(
            name=name,
            image=site.images.named(settings.image),  # From the mirror, if there is one.
            command=[
                *("datasette", "serve", "/data", "--host=0.0.0.0", f"--port={PORT}"),
                *("--setting", "base_url", PATH),
                *("--setting", "default_page_size", str(settings.rows_per_page)),
            ],
            env={"DATASETTE_SECRET": {"secretKeyRef": {"name": stored.name, "key": "cookie"}}},
            ports=[Port("http", PORT)],
            mounts=[Mount("home", "/data", sub_path=f"shared/{settings.group}", read_only=True)],
        )
        pods = WorkloadArgs(
            site=site,
            name=name,
            selector={"app": name},
            containers=[container],
            volumes=[claim_volume("home", platform.home_claim)],
            checksums={"secret": stored.checksum},
            services={"http": Exposure(name=name, ports=[Port("http", PORT)])},
        )
        rule = Rule(
            service=Workload(name, pods, self.child()).service_name("http"),
            port=PORT,
            paths=f"PathPrefix(`{PATH}`)",
            middlewares=[platform.sign_in],
        )
        route = RouteArgs(site=site, name=name, host=platform.realm.host, rules=[rule])
        Route(name, route, self.child())
        self.register_outputs({})


def declare(settings: Settings, platform: Platform) -> pulumi.Output[str]:
    """Returns the address that a deploy prints."""
    Datasette("datasette", settings, platform)
    return platform.realm.url(PATH)
