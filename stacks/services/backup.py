"""Declares the scheduled backups from the config."""

import pulumi

from repot.components.services.backup import BackupSchedule, BackupScheduleArgs
from repot.config.job_site import job_site
from repot.model.generated import BOT_SECRET, VALUE_OUTPUTS
from repot.model.keycloak import ROOT_SECRET
from repot.model.pulumi_internals import register_transformation
from repot.stacks.context import Context


class Generated:
    """Notes each secret that this stack draws from now on, in any component or plugin."""

    def __init__(self) -> None:
        self._drawn: dict[str, tuple[pulumi.Resource, str]] = {}
        register_transformation(self._note)

    def values(self) -> dict[str, pulumi.Input[str]]:
        return {name: getattr(it, output) for name, (it, output) in self._drawn.items()}

    def _note(self, declared: pulumi.ResourceTransformationArgs) -> None:
        if output := VALUE_OUTPUTS.get(declared.type_):
            self._drawn[declared.name] = declared.resource, output.replace("KeyPem", "_key_pem")


def declare(context: Context, opts: pulumi.ResourceOptions, generated: Generated) -> None:
    settings, identity = context.config.backup, context.identity
    if not (settings and settings.schedule and settings.password):
        return
    variables = {name: it.get_secret_value() for name, it in settings.environment.items()}
    variables["RESTIC_REPOSITORY"] = settings.repository
    variables["RESTIC_PASSWORD"] = settings.password.get_secret_value()
    args = BackupScheduleArgs(
        site=context.site,
        jobs=job_site(
            context.config, context.site.general.node_selector, settings, identity.database_image
        ),
        schedule=settings.schedule,
        retention=settings.retention.flags,
        variables={name: pulumi.Output.secret(text) for name, text in variables.items()},
        files={k: pulumi.Output.secret(it.get_secret_value()) for k, it in settings.files.items()},
        generated={
            **generated.values(),
            ROOT_SECRET: identity.root_password,
            BOT_SECRET: identity.bot_password,
        },
    )
    BackupSchedule("backup", args, opts)
