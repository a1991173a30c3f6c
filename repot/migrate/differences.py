"""Every way in which a repot deployment differs from Nebari's on purpose, with the reason."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from repot.migrate.comparison import Mismatch


@dataclass(frozen=True)
class Difference:
    resource: str  # A shell pattern, as is each path. See `Mismatch`.
    paths: Sequence[str]  # Empty for a resource that only one side has.
    reason: str

    def covers(self, mismatch: Mismatch) -> bool:
        return fnmatchcase(mismatch.resource, self.resource) and any(
            fnmatchcase(mismatch.path, path) for path in self.paths or [""]
        )


DIFFERENCES = [
    Difference("*local_*file.*", [], "Nothing is rendered to disk for a later step to read."),
    Difference(
        "*null_resource.*", [], "It only made OpenTofu replace a claim's users with the claim."
    ),
    Difference("*terraform_data.*", [], "OpenTofu's own bookkeeping."),
    Difference("terraform-state.*", [], "Nebari's state store. repot has one of its own."),
    Difference(
        "PersistentVolumeClaim/*",
        ["metadata.annotations"],
        "Tells Pulumi not to wait for a claim that binds only once a pod mounts it.",
    ),
    Difference(
        "RandomPassword/keycloak-root-password",
        [],
        "Root's first password when the config has none. Nebari drew a new one on every run.",
    ),
    Difference(
        "Release/keycloak",
        [
            "values.startupScripts.*.sh",
            "values.extraEnv",
            "values.extraInitContainers",
            "values.extraVolume*",
        ],
        "Start-up scripts and templates are repot's own, and keep passwords from the shell.",
    ),
    Difference(
        "*/keycloak-add-bot",
        [],
        "Creates nebari-bot on Keycloak 26. Nebari's CLI did that, which `pulumi up` would skip.",
    ),
]


def unexplained(mismatches: Sequence[Mismatch]) -> list[Mismatch]:
    return [each for each in mismatches if not any(known.covers(each) for known in DIFFERENCES)]
