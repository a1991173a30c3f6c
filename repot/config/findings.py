"""A problem in a config, as a rule reports it: by its key, with no line number yet."""

from dataclasses import dataclass

from repot.config.keys import KeyPath


@dataclass(frozen=True)
class Finding:
    """A problem with one key of a config, before its line is looked up."""

    path: KeyPath
    message: str
    warning: bool = False
    # Other keys that it rests on. It is withheld while one of those is itself wrong.
    given: tuple[KeyPath, ...] = ()
    # More to say, which quotes the value.
    hint: str = ""
    # For a warning: `plan` makes it an error, unless the deployment has that setting already.
    is_error_if_new: bool = False
