"""Finds secrets in text and masks them. Every event, error and printed line passes through here.

A secret is registered when a config or a state is read, and is masked from then on.
"""

import base64
import json
import re
import threading
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from urllib.parse import SplitResult, quote, unquote, urlsplit

MASK = "[secret]"
# A shorter text, or one plain word, occurs by chance in names that operators must read.
SHORTEST_TRACED = 8

# These only find where an address starts and ends. `urlsplit` reads it.
_SCHEME = r"(?<![a-z0-9+.-])[a-z][a-z0-9+.-]{0,30}://"
_ADDRESS_IN_VALUE = re.compile(rf"{_SCHEME}(?:(?!{_SCHEME})\S)+", re.IGNORECASE)
_ADDRESS_IN_TEXT = re.compile(rf'{_SCHEME}(?:(?!{_SCHEME})[^\s"<>])+', re.IGNORECASE)
_SECRET_PARAMETER = re.compile(
    r"token|secret|passw|pwd|credential|signature|(^|[_-])sig$|key$", re.I
)
_GO_ESCAPES = str.maketrans({each: f"\\u{ord(each):04x}" for each in "<>&\u2028\u2029"})

_registered: frozenset[str] = frozenset()
_registering = threading.Lock()


def register(secrets: Iterable[str]) -> None:
    """Have `redact` mask these texts for the rest of the process."""
    global _registered
    distinct = {
        it for it in secrets if len(it) >= SHORTEST_TRACED and not re.fullmatch("[a-z]+", it)
    }
    with _registering:
        _registered |= distinct


def forget() -> None:
    """Drop every registered secret."""
    global _registered
    _registered = frozenset()


def redact(text: str) -> str:
    """Return the text without any registered secret, or any credential in an address."""
    return _ADDRESS_IN_TEXT.sub(lambda found: _masked_address(found[0]), hide(text, _registered))


def hide(text: str, secrets: Collection[str]) -> str:
    """Return the text without these secrets, however short they are and however escaped."""
    return _pattern(frozenset(secrets)).sub(MASK, text)


def contains(text: str, secrets: Collection[str]) -> bool:
    """Return whether the text has one of the secrets, in plain or escaped form."""
    return _pattern(frozenset(secrets)).search(text) is not None


def mask_credentials(value: str) -> str:
    """Return a config value without the credentials of the addresses in it."""
    return _ADDRESS_IN_VALUE.sub(lambda found: _masked_address(found[0]), value)


def credentials_in(value: str) -> Iterator[str]:
    """Yield each password and token in the addresses that a config value holds."""
    for address in _ADDRESS_IN_VALUE.findall(value):
        if sign_in := _sign_in(address):
            yield sign_in.partition(":")[2] or sign_in.rstrip(":")
        yield from (token for _, token in _tokens(address))


def _masked_address(address: str) -> str:
    if sign_in := _sign_in(address):
        address = address.replace(f"//{sign_in}@", f"//{MASK}@", 1)
    for before, token in list(_tokens(address)):
        address = address.replace(before + token, before + MASK, 1)
    return address


def _split(address: str) -> SplitResult:
    """Parse an address. The parser would refuse brackets or odd letters in a password."""
    plain = re.sub(r"[^!-Z^-~]", "_", address)
    return urlsplit(plain)


def _sign_in(address: str) -> str:
    """Return what stands between the scheme and the host's `@`, which may be nothing."""
    parts, rest = _split(address), address.partition("://")[2]
    authority = rest[: len(parts.netloc)]
    # A password with / ? or # ends the authority early, and leaves one that names no server.
    if ":" in authority and "@" in rest[len(authority) :] and not _names_server(parts):
        authority = rest
    sign_in = authority.rpartition("@")[0]
    return "" if "ssh" in parts.scheme and ":" not in sign_in else sign_in


def _names_server(parts: SplitResult) -> bool:
    with suppress(ValueError):
        return parts.port != 0 and ("." in (parts.hostname or "") or parts.hostname == "localhost")
    return False


def _tokens(address: str) -> Iterator[tuple[str, str]]:
    """Yield each token in the path or the query, with the text that leads up to it."""
    path, _, query = address.partition("://")[2].partition("?")
    token = path.partition("/t/")[2].partition("/")[0]  # As in a private conda channel.
    if token and not address.startswith("file:"):
        yield "/t/", token
    for parameter in query.partition("#")[0].split("&"):
        name, _, token = parameter.partition("=")
        if token and _SECRET_PARAMETER.search(name):
            yield f"{name}=", token


@lru_cache(maxsize=32)
def _pattern(secrets: frozenset[str]) -> re.Pattern[str]:
    forms = {form for each in secrets if each for form in _forms(each)}
    # YAML folds a long line at a space, and indents each line of a block.
    spelled = (
        r"[\s\\]+".join(map(re.escape, each.split())) or re.escape(each)
        for each in sorted(forms, key=len, reverse=True)
    )
    return re.compile("|".join(spelled) or "(?!)")


def _forms(secret: str) -> set[str]:
    """Return the spellings that a secret has in an address, JSON, YAML, Python and base64."""
    raw = secret.encode(errors="replace")
    forms = {secret, unquote(secret), quote(raw, safe="")}
    for _ in range(2):  # A file's text is often a string within another file.
        forms |= {escaped for each in forms for escaped in _escaped(each)}
    return forms | {base64.b64encode(raw).decode()}


def _escaped(text: str) -> set[str]:
    in_json = json.dumps(text, ensure_ascii=False)[1:-1]
    return {
        in_json,
        in_json.translate(_GO_ESCAPES),
        json.dumps(text)[1:-1],
        text.replace("'", "''"),
        repr(text)[1:-1],
    }
