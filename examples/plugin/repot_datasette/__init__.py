"""The config block. `repot validate` imports this module, so it must not import Pulumi."""

from pydantic import Field

from repot.plugin import Plugin, Section


class Settings(Section):
    image: str = "datasetteproject/datasette:0.64.8"
    # Whose shared directory has the files. Every user of the platform can then read them.
    group: str = Field(pattern=r"^\w[\w .-]*$")
    rows_per_page: int = Field(default=100, gt=0)


PLUGIN = Plugin(
    section=Settings,
    program="repot_datasette.program",
    # Only for a plugin that takes over from one of Nebari's.
    nebari_stage="datasette",
    generated={"datasette-cookie-secret": "random_password.cookie_secret"},
)
