"""Spaces, DigitalOcean's object storage, where both Nebari's states and ours are."""

import os

from botocore.exceptions import BotoCoreError, ClientError

from repot.clouds.aws.calls import error_code
from repot.clouds.aws.nebari_states import nebari_bucket, read_states
from repot.clouds.do.calls import do_settings
from repot.clouds.s3_services import bucket_url, state_bucket
from repot.config import Config
from repot.errors import RepotError
from repot.state.s3_store import cause, s3_client
from repot.tfstate.store import Store

_KEY, _SECRET = "SPACES_ACCESS_KEY_ID", "SPACES_SECRET_ACCESS_KEY"
# For the regions that have Kubernetes, and no Spaces.
_NEAREST = {"ams2": "ams3", "nyc1": "nyc3", "nyc2": "nyc3", "sfo1": "sfo3"}


def state_url(config: Config, team: str) -> str:
    region = do_settings(config).region
    return _url(state_bucket(config.deployment_name, team), _NEAREST.get(region, region))


def nebari_states(config: Config) -> Store:
    bucket, keys = nebari_bucket(config.deployment_name), _nebaris_keys()
    url = _url(bucket, do_settings(config).region)
    try:
        return read_states(s3_client(url, keys), config.deployment_name)
    except (BotoCoreError, ClientError) as error:
        why = cause(url, error)
        if keys and isinstance(error, ClientError):
            why = f"Spaces answered {error_code(error)} to the keys in {_KEY} and {_SECRET}."
        raise RepotError(f"Nebari's bucket {bucket} cannot be read: {why}") from None


def _url(bucket: str, region: str) -> str:
    # The provider's own variable, with its placeholder.
    pattern = os.environ.get("SPACES_ENDPOINT_URL") or "https://{{.Region}}.digitaloceanspaces.com"
    return bucket_url(bucket, pattern.replace("{{.Region}}", region), region)


def _nebaris_keys() -> tuple[str, str] | None:
    """Return the keys to Nebari's bucket, or None if those of our own state serve."""
    key, secret = os.environ.get(_KEY), os.environ.get(_SECRET)
    if bool(key) != bool(secret):
        given, missing = (_KEY, _SECRET) if key else (_SECRET, _KEY)
        raise RepotError(f"{given} is set, but {missing} is not. Nebari's states need both.")
    return (key, secret) if key and secret else None
