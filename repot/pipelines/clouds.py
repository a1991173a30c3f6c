"""How a pipeline signs in to each cloud, and what its identity must be allowed."""

import hashlib
import json
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

from repot.config import Config
from repot.model.aws import cluster_name, partition

TOKEN_FILE = "/tmp/oidc-token"
_S3_KEYS = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")  # For the state.
_DOCTL = "1.146.0"
_GOOGLE_PACKAGES = "https://packages.cloud.google.com/apt"


@dataclass(frozen=True)
class Claims:
    """What the pipeline's OIDC token says."""

    issuer: str
    subject: str


@dataclass(frozen=True, kw_only=True)
class Access:
    tools: Sequence[str] = ()  # Shell lines that install what a kubeconfig runs.
    secrets: Sequence[str] = ()  # Where there is no OIDC.
    variables: Sequence[str] = ()  # Those that the set-up script prints.
    audience: str = ""
    github_steps: Sequence[Mapping[str, Any]] = ()
    with_token_file: Sequence[str] = ()  # Shell lines, once the token is in `TOKEN_FILE`.
    # From the config and the identity's name: variables for the set-up script, and more files.
    setup: Callable[[Config, str], tuple[dict[str, str], dict[str, str]]] | None = None
    advice: Sequence[str] = ()


def setup_files(config: Config, name: str, claims: Claims) -> dict[str, str]:
    """A script that makes the identity, with whatever it reads. None if there is no OIDC."""
    access = ACCESS[config.provider]
    if access.setup is None:
        return {}
    own, beside = access.setup(config, name)
    given = {"issuer": claims.issuer, "subject": claims.subject, "audience": access.audience, **own}
    lines = "".join(f"{key}={shlex.quote(value)}\n" for key, value in given.items())
    script = files(__package__).joinpath(f"setup/{config.provider}.sh").read_text(encoding="utf-8")
    heading = "#!/bin/sh\n# Makes the pipeline's identity. Run it once, as an administrator.\n"
    return {"setup.sh": f"{heading}set -eu\n{lines}\n{script}", **beside}


def _short(name: str, longest: int) -> str:
    digest = hashlib.sha256(name.encode()).hexdigest()[:6]
    return name if len(name) <= longest else f"{name[: longest - 7]}-{digest}"


def _aws(config: Config, name: str) -> tuple[dict[str, str], dict[str, str]]:
    assert config.amazon_web_services
    region = config.amazon_web_services.region
    arn, cluster = f"arn:{partition(region)}", cluster_name(config.project_name, config.namespace)
    regional = ("autoscaling", "ec2", "ecr", "eks", "elasticfilesystem", "resource-groups")
    on_its_own = [f"{arn}:iam::*:{kind}" for kind in (f"role/{cluster}-*", f"policy/*{cluster}*")]
    state = (config.state.url or "").removeprefix("s3://").partition("?")[0].partition("/")[0]
    is_own_bucket = (config.state.url or "").startswith("s3://")
    bucket = state if is_own_bucket else f"{name.replace('repot', 'repot-state', 1)[:42]}-*"
    statements: dict[str, dict[str, Any]] = {
        "InItsRegion": {
            "Action": [*(f"{each}:*" for each in regional), "elasticloadbalancing:Describe*"],
            "Resource": "*",
            "Condition": {"StringEquals": {"aws:RequestedRegion": region}},
        },
        "ItsRolesAndPolicies": {
            "Action": "iam:*",
            "Resource": [*on_its_own, f"{arn}:iam::*:oidc-provider/oidc.eks.{region}.*"],
        },
        "ServicesOwnRoles": {
            "Action": ["iam:CreateServiceLinkedRole", "iam:GetRole", "iam:ListOpenIDConnect*"],
            "Resource": "*",
        },
        "State": {
            "Action": ["s3:Get*", "s3:List*", "s3:PutObject", "s3:DeleteObject"],
            "Resource": [f"{arn}:s3:::{bucket}", f"{arn}:s3:::{bucket}/*"],
        },
        "StatesKey": {
            "Action": ["kms:Decrypt", "kms:DescribeKey", "kms:Encrypt"],
            "Resource": "*",
            "Condition": {
                "ForAnyValue:StringEquals": {
                    "kms:ResourceAliases": f"alias/repot-{config.deployment_name}"
                }
            },
        },
    }
    listed = [{"Sid": sid, "Effect": "Allow", **each} for sid, each in statements.items()]
    policy = json.dumps({"Version": "2012-10-17", "Statement": listed}, indent=2) + "\n"
    return {"role": _short(name, 64), "arn": arn, "region": region}, {"policy.json": policy}


def _gcp(config: Config, name: str) -> tuple[dict[str, str], dict[str, str]]:
    assert config.google_cloud_platform
    return {"name": _short(name, 30), "project": config.google_cloud_platform.project}, {}


def _azure(config: Config, name: str) -> tuple[dict[str, str], dict[str, str]]:
    return {"name": name}, {}


def _inputs(**variables: str) -> dict[str, str]:
    return {key.replace("_", "-"): f"${{{{ vars.{name} }}}}" for key, name in variables.items()}


ACCESS = {
    "aws": Access(
        tools=[
            "python -m venv /opt/aws",
            "/opt/aws/bin/pip install --no-cache-dir awscli",
            "ln -s /opt/aws/bin/aws /usr/local/bin/aws",
        ],
        variables=["AWS_ROLE_ARN", "AWS_REGION"],
        audience="sts.amazonaws.com",
        github_steps=[
            {
                "uses": "aws-actions/configure-aws-credentials@v4",
                "with": _inputs(role_to_assume="AWS_ROLE_ARN", aws_region="AWS_REGION")
                | {"role-duration-seconds": 14400},
            }
        ],
        with_token_file=[f"export AWS_WEB_IDENTITY_TOKEN_FILE={TOKEN_FILE}"],
        setup=_aws,
        advice=["Add the role's ARN to `amazon_web_services.cluster_admins`, and deploy that."],
    ),
    "gcp": Access(
        tools=[
            f"curl -fsSL {_GOOGLE_PACKAGES}/doc/apt-key.gpg -o /etc/apt/trusted.gpg.d/google.asc",
            f"echo 'deb {_GOOGLE_PACKAGES} cloud-sdk main' > /etc/apt/sources.list.d/google.list",
            "apt-get update",
            "apt-get install -y google-cloud-cli google-cloud-cli-gke-gcloud-auth-plugin",
        ],
        variables=["GCP_IDENTITY_PROVIDER", "GCP_SERVICE_ACCOUNT"],
        audience="repot",
        github_steps=[
            {
                "uses": "google-github-actions/auth@v2",
                "with": {
                    "workload_identity_provider": "${{ vars.GCP_IDENTITY_PROVIDER }}",
                    "service_account": "${{ vars.GCP_SERVICE_ACCOUNT }}",
                    "audience": "repot",
                },
            },
            {
                "uses": "google-github-actions/setup-gcloud@v2",
                "with": {"install_components": "gke-gcloud-auth-plugin"},
            },
        ],
        with_token_file=[
            "export GOOGLE_APPLICATION_CREDENTIALS=/tmp/google.json",
            'gcloud iam workload-identity-pools create-cred-config "$GCP_IDENTITY_PROVIDER" '
            f'--service-account="$GCP_SERVICE_ACCOUNT" --credential-source-file={TOKEN_FILE} '
            "--output-file=/tmp/google.json",
            "gcloud auth login --cred-file=/tmp/google.json",
        ],
        setup=_gcp,
    ),
    "azure": Access(
        variables=["AZURE_CLIENT_ID", "AZURE_TENANT_ID", "AZURE_SUBSCRIPTION_ID"],
        audience="api://AzureADTokenExchange",
        github_steps=[
            {
                "uses": "azure/login@v2",
                "with": _inputs(
                    client_id="AZURE_CLIENT_ID",
                    tenant_id="AZURE_TENANT_ID",
                    subscription_id="AZURE_SUBSCRIPTION_ID",
                ),
            }
        ],
        with_token_file=[f"export AZURE_FEDERATED_TOKEN_FILE={TOKEN_FILE}"],
        setup=_azure,
    ),
    "do": Access(
        tools=[
            f"curl -fsSL https://github.com/digitalocean/doctl/releases/download/v{_DOCTL}/"
            f"doctl-{_DOCTL}-linux-amd64.tar.gz -o /tmp/doctl.tar.gz",
            "tar -xzf /tmp/doctl.tar.gz -C /usr/local/bin",
        ],
        secrets=["DIGITALOCEAN_ACCESS_TOKEN", *_S3_KEYS],
        github_steps=[
            {
                "uses": "digitalocean/action-doctl@v2",
                "with": {"token": "${{ secrets.DIGITALOCEAN_ACCESS_TOKEN }}"},
            }
        ],
    ),
    "ovh": Access(secrets=["OVH_ENDPOINT", "OVH_CLIENT_ID", "OVH_CLIENT_SECRET", *_S3_KEYS]),
    "existing": Access(
        secrets=["KUBECONFIG_TEXT"],
        advice=["Add the variables with which `state.url` is reached, such as AWS_ACCESS_KEY_ID."],
    ),
}
# Only where the cluster is the operator's own.
WRITE_KUBECONFIG = 'mkdir -p ~/.kube && printf %s "$KUBECONFIG_TEXT" > ~/.kube/config'
