"""How a pipeline signs in to Google Cloud: by OIDC, as a service account."""

from repot.clouds.ci_access import TOKEN_FILE, Access, shortened
from repot.config import Config

_GOOGLE_PACKAGES = "https://packages.cloud.google.com/apt"


def _setup(config: Config, name: str) -> tuple[dict[str, str], dict[str, str]]:
    assert config.google_cloud_platform
    return {"name": shortened(name, 30), "project": config.google_cloud_platform.project}, {}


ACCESS = Access(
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
    setup=_setup,
)
