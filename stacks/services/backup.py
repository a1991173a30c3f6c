"""The config's scheduled backups."""

from repot.components import BackupSettings
from repot.config.backup import parts_of
from repot.model.generated import BOT_SECRET
from repot.model.keycloak import ROOT_SECRET
from repot.model.older_pins import UNPINNED_DATABASE
from repot.stacks.context import Context


def settings(context: Context) -> BackupSettings | None:
    backup, identity = context.config.backup, context.identity
    if not (backup and backup.schedule and backup.password):
        return None
    return BackupSettings(
        deployment=context.config.deployment_name,
        repository=backup.repository,
        password=backup.password.get_secret_value(),
        schedule=backup.schedule,
        retention=backup.retention.flags,
        environment={name: text.get_secret_value() for name, text in backup.environment.items()},
        files={name: text.get_secret_value() for name, text in backup.files.items()},
        claim=backup.claim,
        image=backup.image,
        parts=parts_of(context.config),
        keycloak_database_image=identity.database_image or UNPINNED_DATABASE,
        identity_secrets={ROOT_SECRET: identity.root_password, BOT_SECRET: identity.bot_password},
    )
