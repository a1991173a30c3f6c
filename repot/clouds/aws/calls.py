"""Calls to AWS, with failures put in an operator's words."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import boto3
from botocore import exceptions
from botocore.config import Config as ClientConfig

from repot.config import Config
from repot.config.aws import AmazonWebServices
from repot.errors import RepotError

_PATIENCE = ClientConfig(connect_timeout=10, read_timeout=30, retries={"mode": "standard"})
_SIGN_IN = "Sign in with `aws sso login` or `aws configure`, or set AWS_PROFILE."
# AWS's own words for these can quote the key or the session token.
_BAD_CREDENTIALS = re.compile(
    r"Signature|Token|AccessKey|AuthFailure|AuthorizationHeader|UnrecognizedClient|RequestExpired"
)
# Only these say nothing but names. Others quote a header, or a credential helper's output.
_SAFE_TO_QUOTE = (
    exceptions.ConfigParseError,
    exceptions.ConnectTimeoutError,
    exceptions.EndpointConnectionError,
    exceptions.MissingDependencyException,
    exceptions.PartialCredentialsError,
    exceptions.ProfileNotFound,
    exceptions.ReadTimeoutError,
    exceptions.SSLError,
)


def aws_settings(config: Config) -> AmazonWebServices:
    assert config.amazon_web_services is not None
    return config.amazon_web_services


@contextmanager
def calling(config: Config, service: str, subject: str = "") -> Iterator[Any]:
    """Yield a client of a service, and turn its failures into messages for the operator."""
    try:
        session = boto3.Session(region_name=aws_settings(config).region)
        yield session.client(service, config=_PATIENCE)
    except exceptions.ClientError as error:
        raise RepotError(_refusal(error, subject)) from None
    except exceptions.BotoCoreError as error:
        raise RepotError(_failure(error)) from None


def caller(config: Config) -> dict[str, str]:
    with calling(config, "sts") as sts:
        return dict(sts.get_caller_identity())


def principal(config: Config) -> str | None:
    """Return the ARN of the user or role that the credentials belong to."""
    arn: str = caller(config)["Arn"]
    session = re.fullmatch(r"arn:([\w-]+):sts::(\d+):assumed-role/([^/]+)/.+", arn)
    if session is None:
        return arn if ":iam:" in arn else None  # A federated user cannot have an access entry.
    partition, account, role = session.groups()
    with calling(config, "iam") as iam:
        # Only IAM knows the role's path, and many roles may not ask it.
        found = unless({"AccessDenied", "NoSuchEntity"}, iam.get_role, RoleName=role)
    return found["Role"]["Arn"] if found else f"arn:{partition}:iam::{account}:role/{role}"


def unless(codes: set[str], call: Any, **arguments: Any) -> Any:
    """Return the call's answer, or None if it fails with one of the codes."""
    try:
        return call(**arguments)
    except exceptions.ClientError as error:
        if error_code(error) in codes:
            return None
        raise


def error_code(error: Any) -> str:
    return str(error.response.get("Error", {}).get("Code", "no code"))


def _refusal(error: Any, subject: str) -> str:
    code = error_code(error)
    if _BAD_CREDENTIALS.search(code):
        return f"AWS does not accept the credentials ({code}). {_SIGN_IN}"
    reason = error.response.get("Error", {}).get("Message", "")
    return f"AWS refused {error.operation_name}{subject} ({code}). {reason}".strip()


def _failure(error: Exception) -> str:
    if isinstance(error, exceptions.NoCredentialsError):
        return f"No AWS credentials were found. {_SIGN_IN}"
    if isinstance(error, exceptions.SSOError | exceptions.TokenRetrievalError):
        return "The AWS SSO session is missing or has expired. Run `aws sso login`."
    if isinstance(error, exceptions.WaiterError):
        if error.last_response and "Error" in error.last_response:
            name = error.kwargs["name"]
            return _refusal(exceptions.ClientError(error.last_response, f"a wait for {name}"), "")
        return f"AWS did not finish. {error}. Put that right, and run this again."
    if isinstance(error, _SAFE_TO_QUOTE):
        return f"AWS cannot be called. {error}"
    return (
        f"AWS cannot be called ({type(error).__name__}). "
        "`aws sts get-caller-identity` will show why."
    )
