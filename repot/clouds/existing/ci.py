"""How a pipeline signs in to an existing cluster: with a stored kubeconfig."""

from repot.clouds.ci_access import Access

ACCESS = Access(
    secrets=["KUBECONFIG_TEXT"],
    advice=["Add the variables with which `state.url` is reached, such as AWS_ACCESS_KEY_ID."],
)
