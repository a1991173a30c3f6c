"""`validate`: all that can be found wrong with a config offline, and with no secret."""

from pathlib import Path

from repot.config import ConfigError, Report, load_with_warnings, validate_config
from repot.config.path import DEFAULT_CONFIG, ConfigPath


def validate(config: ConfigPath = DEFAULT_CONFIG, *, quick: bool = False) -> Report:
    """Return every error and warning. A bad config does not raise.

    With `quick`, only the file is checked, and not the resources that it declares.
    """
    try:
        loaded, warnings = load_with_warnings(config, unfilled_ok=True)
    except ConfigError:
        return validate_config(config, unfilled_ok=True)
    if quick:
        return Report([], warnings)
    from repot.commands.plan.limits import check_offline

    declared = check_offline(Path(config), loaded)
    return Report(declared.errors, [*warnings, *declared.warnings])
