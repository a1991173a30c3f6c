"""How a pipeline signs in to DigitalOcean: with stored tokens."""

from repot.clouds.ci_access import S3_KEYS, Access

_DOCTL = "1.146.0"
ACCESS = Access(
    tools=[
        f"curl -fsSL https://github.com/digitalocean/doctl/releases/download/v{_DOCTL}/"
        f"doctl-{_DOCTL}-linux-amd64.tar.gz -o /tmp/doctl.tar.gz",
        "tar -xzf /tmp/doctl.tar.gz -C /usr/local/bin",
    ],
    secrets=["DIGITALOCEAN_ACCESS_TOKEN", *S3_KEYS],
    github_steps=[
        {
            "uses": "digitalocean/action-doctl@v2",
            "with": {"token": "${{ secrets.DIGITALOCEAN_ACCESS_TOKEN }}"},
        }
    ],
)
