"""How a pipeline signs in to Azure: by OIDC, with a federated credential."""

from repot.clouds.ci_access import TOKEN_FILE, Access, github_inputs
from repot.config import Config


def _setup(config: Config, name: str) -> tuple[dict[str, str], dict[str, str]]:
    return {"name": name}, {}


ACCESS = Access(
    variables=["AZURE_CLIENT_ID", "AZURE_TENANT_ID", "AZURE_SUBSCRIPTION_ID"],
    audience="api://AzureADTokenExchange",
    github_steps=[
        {
            "uses": "azure/login@v2",
            "with": github_inputs(
                client_id="AZURE_CLIENT_ID",
                tenant_id="AZURE_TENANT_ID",
                subscription_id="AZURE_SUBSCRIPTION_ID",
            ),
        }
    ],
    with_token_file=[f"export AZURE_FEDERATED_TOKEN_FILE={TOKEN_FILE}"],
    setup=_setup,
)
