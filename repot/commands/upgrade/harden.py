"""The step that gives a deployment the safe defaults which restart pods or change secrets."""

from repot.commands.upgrade import exposed_secrets
from repot.commands.upgrade.runner import UpgradeTarget
from repot.commands.upgrade.steps import Step
from repot.model.upgrades import HARDEN, POD_CODE, RELEASE


class Harden(Step):
    """The step that applies the safe defaults, and rotates the secrets that were exposed."""

    name = HARDEN
    summary = (
        "Gives pods repot's safe defaults, and then rotates the secrets that were exposed. "
        "Keycloak and every service restart, and users must sign in again."
    )
    way_back = "There is none in place. The backup that is made first has the data as it was."
    after = (RELEASE, POD_CODE)
    has_way_back = False

    def is_due(self) -> bool:
        return HARDEN not in self.runner.upgrades.done

    def forward(self) -> UpgradeTarget:
        if self.runner.upgrades.under_way == HARDEN:  # The preview needs the bot's password.
            exposed_secrets.finish_bot_rotation(self.deployment)
        return super().forward()

    def take(self, target: UpgradeTarget) -> None:
        # The holes are closed first, or the new secrets would be exposed too.
        super().take(target)
        exposed_secrets.rotate(self.deployment, self.runner.deploy)
        self.deployment.say(
            "warning",
            None,
            "Users could read the first password of Keycloak's root. If it is still in use, "
            "change it. Servers that are running get the safe defaults at their next start.",
        )
