"""The step that gives a deployment the safe defaults which restart pods or change secrets."""

from repot.model.upgrades import HARDEN, POD_CODE, RELEASE
from repot.operations.upgrades import exposed_secrets
from repot.operations.upgrades.moving import Goal
from repot.operations.upgrades.steps import Step


class Harden(Step):
    name = HARDEN
    summary = (
        "Gives pods repot's safe defaults, and then rotates the secrets that were exposed. "
        "Keycloak and every service restart, and users must sign in again."
    )
    way_back = "There is none in place. The backup that is made first has the data as it was."
    after = (RELEASE, POD_CODE)
    has_way_back = False

    def is_due(self) -> bool:
        return HARDEN not in self.mover.upgrades.done

    def forward(self) -> Goal:
        if self.mover.upgrades.under_way == HARDEN:  # The preview needs the bot's password.
            exposed_secrets.finish_bot_rotation(self.deployment)
        return super().forward()

    def take(self, goal: Goal) -> None:
        # The holes are closed first, or the new secrets would be exposed too.
        super().take(goal)
        exposed_secrets.rotate(self.deployment, self.mover.deploy)
        self.deployment.say(
            "warning",
            None,
            "Users could read the first password of Keycloak's root. If it is still in use, "
            "change it. Servers that are running get the safe defaults at their next start.",
        )
