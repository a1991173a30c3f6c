"""A made-up program over four releases, with every sort of rename. It needs no provider."""

from unittest.mock import patch

import pulumi
from pulumi import Alias

from repot.components.kit import Component, renames
from repot.components.kit.renames import Rename
from repot.engine.recorder import record

RELEASES = range(4)
# The rows that each release adds.
ADDED = [
    [],
    [
        Rename(
            type="test:index:Part",
            name="{name}-disk",
            was=Alias(name="{name}-volume"),
            under=["test:index:Server::{name}"],
        ),
        Rename(type="test:index:Group", name="{name}", was=Alias(type_="test:index:Pool")),
    ],
    [Rename(type="test:index:Server", name="files", was=Alias(name="nfs"))],
    [
        Rename(
            type="test:index:Server",
            name="storage-files",
            was=Alias(name="files"),
            under=["test:index:Storage::storage"],
            was_under=[],
        ),
        Rename(
            type="test:index:Part",
            name="{name}-key",
            was=Alias(name="files-key"),
            under=["test:index:Storage::{name}"],
            was_under=["test:index:Server::files"],
        ),
    ],
]


def declare(release):
    with patch.object(renames, "RENAMES", [row for rows in ADDED[: release + 1] for row in rows]):
        _ours(release)
        _a_users_own(release)


def declared_by(release):
    return record(lambda: declare(release))


def _component(kind, name, parent=None):
    return Component(f"test:index:{kind}", name, pulumi.ResourceOptions(parent=parent))


def _server(release, name, parent=None):
    server = _component("Server", name, parent)
    disk = _component("Part", server.part("disk" if release >= 1 else "volume"), server)
    _component("Leaf", disk.part("claim"), disk)
    _component("Leaf", f"of-{'users' if name == 'mine' else 'ours'}", disk)
    return server


def _ours(release):
    storage = _component("Storage", "storage") if release >= 3 else None
    server = _server(release, ("nfs", "nfs", "files", "storage-files")[release], storage)
    owner = storage or server
    _component("Part", owner.part("key"), owner)
    for name in ("user", "gpu-2"):
        group = _component("Group" if release >= 1 else "Pool", name)
        _component("Leaf", group.part("tag"), group)


def _a_users_own(release):
    """Plain Pulumi, with aliases of its own, around one of our components."""

    def plain(kind, name, parent=None, aliases=()):
        opts = pulumi.ResourceOptions(parent=parent, aliases=list(aliases))
        return pulumi.ComponentResource(f"own:index:{kind}", name, opts=opts)

    if release < 3:
        lab = plain("Lab", "lab")
        plain("Note", "lab-old", lab)
        plain("Note", "loose")
        plain("Note", "by-urn")
    else:
        lab = plain("Institute", "institute", aliases=[Alias(name="lab", type_="own:index:Lab")])
        plain("Note", "institute-new", lab, [Alias(name="institute-old")])
        plain("Note", "loose", lab, [Alias(parent=pulumi.ROOT_STACK_RESOURCE)])
        plain("Note", "named", lab, [pulumi.create_urn("by-urn", "own:index:Note")])
    _server(release, "mine", lab)
