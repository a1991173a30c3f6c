"""Looks for secrets in what was printed or written."""

import base64
import gzip

import zstandard


def readable(content):
    """A file's content, decompressed if it is a bucket's state or a backup."""
    if content.startswith(zstandard.FRAME_HEADER):
        return zstandard.ZstdDecompressor().decompressobj().decompress(content)
    return gzip.decompress(content) if content.startswith(b"\x1f\x8b") else content


def leaks(secrets, places, width=None):
    """The names of the places that hold one of the secrets, in clear or in base64.

    With `width`, that many characters of the base64 suffice, as when it is cut off or wrapped.
    """
    spellings = [each for secret in secrets for each in _spellings(secret, width)]
    texts = {place: readable(content) for place, content in places.items()}
    return [place for place, text in texts.items() if any(each in text for each in spellings)]


def _spellings(secret, width):
    yield secret.encode()
    # Base64 spells it in one of three ways, by where it starts. What follows changes the end.
    for start in range(3):
        yield base64.b64encode(secret[start:].encode())[:-4][:width]
