"""A subscription to Vultr's object storage."""

from dataclasses import dataclass

import ediri_vultr as vultr
import pulumi

from repot.components.kit import Component


@dataclass(frozen=True, kw_only=True)
class SubscriptionArgs:
    """The arguments of `Subscription`."""

    label: str
    cluster_id: int
    tier_id: int


class Subscription(Component):
    """An endpoint and its keys. Only a later stack may give them to a provider."""

    def __init__(
        self, name: str, args: SubscriptionArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("repot:storage:Subscription", name, opts)
        provider = vultr.Provider(
            self.part("account"), opts=self.child(transformations=[_without_api_key])
        )
        made = vultr.ObjectStorage(
            name,
            vultr.ObjectStorageArgs(
                label=args.label, cluster_id=args.cluster_id, tier_id=args.tier_id
            ),
            self.child(data="every bucket in it, whoever made it", provider=provider),
        )
        self.endpoint = pulumi.Output.concat("https://", made.s3_hostname.apply(_given))
        self.access_key_id = _secret(made.s3_access_key)
        self.secret_access_key = _secret(made.s3_secret_key)
        self.register_outputs({})


def _without_api_key(
    declared: pulumi.ResourceTransformationArgs,
) -> pulumi.ResourceTransformationResult:
    """Keep the API key out of state.

    The SDK would store $VULTR_API_KEY, and a later refresh would use that old one.
    """
    return pulumi.ResourceTransformationResult({**declared.props, "api_key": None}, declared.opts)


def _secret(key: pulumi.Output[str]) -> pulumi.Output[str]:
    return pulumi.Output.secret(key.apply(_given))


def _given(text: str) -> str:
    # With a blank key or host, the S3 provider would turn to the operator's AWS account.
    if not text:
        raise pulumi.RunError("Vultr has given the subscription no keys yet. Deploy again.")
    return text
