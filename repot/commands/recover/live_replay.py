"""Replays a stack with each resource answered by the live system."""

import json
import secrets
import string
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from repot.clients.discovery import GENERATING_PACKAGES, Found
from repot.commands.recover.discovery import Searches
from repot.commands.recover.secret_readback import marker_for, read_back
from repot.engine.declaration import Answers, Declaration, Registration, StoredAnswers
from repot.errors import RefusedError
from repot.migrate.mapping import provider_id
from repot.migrate.releases import RELEASE
from repot.migrate.type_mapping import row_for
from repot.model.generated import VALUE_OUTPUTS
from repot.model.properties import UNKNOWN, Properties, label, leaves, package_of, reveal, secret
from repot.state.stack_state import StackState

# The output in which the identity stack keeps it. It is a secret that no resource holds.
ROOT_PASSWORD = "root_password"
# By type, the output that must be read back from whatever uses it.
_SECRET_OUTPUT = {**VALUE_OUTPUTS, "tls:index/selfSignedCert:SelfSignedCert": "certPem"}
# A replay runs in another process, from which only what was declared comes back.
_FOUND = "__found"


@dataclass(frozen=True)
class Survey:
    """A stack's declared resources, and which of them were found live."""

    declaration: Declaration
    found: Mapping[str, Found]  # By URN.

    @classmethod
    def of(cls, declaration: Declaration) -> "Survey":
        answered = {new.urn: new.outputs.pop(_FOUND, None) for new in declaration}
        found = {urn: Found(**json.loads(text)) for urn, text in answered.items() if text}
        return cls(declaration, found)

    @property
    def existing(self) -> list[Registration]:
        """What exists outside state."""
        return [new for new in self.declaration if new.urn in self.found and not is_generated(new)]


def is_generated(new: Registration) -> bool:
    return package_of(new.type) in GENERATING_PACKAGES


def is_known(value: Any) -> bool:
    return UNKNOWN not in leaves(value)


class FoundAnswers(StoredAnswers):
    """Answers from an earlier survey, with the secrets by URN.

    What was not found is as state has it.
    """

    def __init__(
        self,
        state: StackState,
        searches: Searches,
        found: Mapping[str, Found],
        values: Mapping[str, str],
    ) -> None:
        super().__init__(state)
        self._searches, self._found, self._values = searches, found, values
        self._providers: dict[str, Properties] = {}

    def resource(self, new: Registration) -> tuple[str, Properties]:
        if new.is_provider:
            self._providers[new.type.rpartition(":")[2]] = new.inputs
            self._providers[new.urn] = new.inputs
            return provider_id(new.urn), dict(new.inputs)
        found = self._generated(new) if is_generated(new) else self._find(new)
        if found is None:
            return super().resource(new)
        _, known = Answers.resource(self, new)
        return found.id, known | found.outputs | {_FOUND: json.dumps(asdict(found))}

    def look_up(self, token: str, arguments: Properties) -> Properties | None:
        found = self._search(token, arguments)
        return {**found.outputs, "id": found.id} if found else None

    def _find(self, new: Registration) -> Found | None:
        return self._found.get(new.urn)

    def _value(self, new: Registration) -> str | None:
        return self._values.get(new.urn)

    def _search(self, token: str, inputs: Properties, reference: str = "") -> Found | None:
        provider = self._providers[reference.rpartition("::")[0] or package_of(token)]
        return self._searches.find(token, inputs, provider) if is_known(provider) else None

    def _generated(self, new: Registration) -> Found | None:
        if (value := self._value(new)) is None:
            return None
        outputs = {
            **row_for(new.type).defaults,
            _SECRET_OUTPUT[new.type]: secret(value),
        }
        if "length" in new.inputs:
            outputs |= dict.fromkeys(("minLower", "minNumeric", "minSpecial", "minUpper"), 0)
        return Found("none", outputs)


class LiveAnswers(FoundAnswers):
    """Looks for each resource, and gives a marker for each generated secret."""

    def __init__(self, state: StackState, searches: Searches) -> None:
        super().__init__(state, searches, {}, {})

    def _find(self, new: Registration) -> Found | None:
        # What is identified by something absent is absent too.
        is_identified = all(is_known(new.plain.get(key)) for key in _identifying(new))
        return self._search(new.type, new.inputs, new.provider) if is_identified else None

    def _value(self, new: Registration) -> str:
        return _marker(new)


def _identifying(new: Registration) -> list[str]:
    if new.type == RELEASE:
        return ["namespace", "name"]
    if package_of(new.type) == "kubernetes":
        return []  # Its name is always known.
    return [path.partition(".")[0] for path in row_for(new.type).identity]


def _marker(new: Registration) -> str:
    return marker_for(new.urn, new.plain.get("length", 32))


def secrets_in_use(surveys: Sequence[Survey], state: StackState) -> dict[str, str]:
    """Return the live secrets that state lacks or has wrong, by URN.

    The surveys are of `LiveAnswers`.
    """
    generated = {new.urn: new for each in surveys for new in each.declaration if is_generated(new)}
    names = {_marker(new): urn for urn, new in generated.items()}
    readings = _readings(surveys, names | {marker_for(ROOT_PASSWORD): ROOT_PASSWORD})
    values = {}
    if root := _agreed("root's first password", readings[ROOT_PASSWORD], _stored_root(state)):
        values[ROOT_PASSWORD] = root
    for urn, new in generated.items():
        outputs = state.outputs_of(new.urn_in(state.resources))
        stored = reveal(outputs.get(_SECRET_OUTPUT[new.type]))
        value = _agreed(label(urn), readings[urn], stored) or _unread(new, surveys)
        if value and value != stored:
            values[urn] = value
    return values


def _stored_root(state: StackState) -> str | None:
    stored: str | None = reveal(state.outputs.get(ROOT_PASSWORD))
    return stored


def _readings(
    surveys: Sequence[Survey], names: Mapping[str, str]
) -> defaultdict[str, dict[str, set[str]]]:
    """Return each value that was read for each secret, with where it was read."""
    readings: defaultdict[str, dict[str, set[str]]] = defaultdict(dict)
    for survey in surveys:
        for new in survey.existing:
            for marker, value in read_back(new.plain, survey.found[new.urn].live, frozenset(names)):
                readings[names[marker]].setdefault(value, set()).add(label(new.urn))
    return readings


def _agreed(name: str, readings: Mapping[str, set[str]], stored: str | None) -> str | None:
    if not readings or stored in readings:
        return stored
    if len(readings) > 1:
        sides = "; ".join(sorted(", ".join(sorted(places)) for places in readings.values()))
        raise RefusedError(
            f"The secret {name} has {len(readings)} values in the running platform ({sides}). "
            "Put back the one that was changed by hand, and run this again."
        )
    return next(iter(readings))


def _unread(wanted: Registration, surveys: Sequence[Survey]) -> str | None:
    """Return a value for a secret that could not be read.

    None leaves it to the deploy that makes its users.
    """
    users = {}  # Whether each resource that uses it exists, by URN.
    for survey in surveys:
        for new in survey.declaration:
            if new.custom and any(wanted.urn in on for on in new.property_dependencies.values()):
                users[new.urn] = new.urn in survey.found
    declared = {new.urn: new for each in surveys for new in each.declaration}
    if running := sorted(_as_shown(declared[urn]) for urn, exists in users.items() if exists):
        raise RefusedError(
            f"The secret {label(wanted.urn)} is in use by {', '.join(running)}, and nothing that "
            "runs gives it back. Restore a backup of the state. Or, if they hold no data, delete "
            "them and run this again: the next deploy then makes them with a new secret."
        )
    if users or "length" not in wanted.inputs:
        return None
    # A spare, which nothing is declared to use.
    return "".join(secrets.choice(string.ascii_letters) for _ in range(wanted.plain["length"]))


def _as_shown(new: Registration) -> str:
    """Return the name by which an operator finds the resource in the running platform."""
    if new.type.startswith("keycloak:") and "username" in new.inputs:
        return f"Keycloak's user {new.plain['username']} in the realm {new.plain['realmId']}"
    return label(new.urn)
