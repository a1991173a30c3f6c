"""JupyterHub with its identity server and no conda-store, on the cluster of your kubeconfig."""

import pulumi

from repot import components as repot

domain = pulumi.Config().require("domain")
site = repot.Site(release=repot.RELEASES["2027.1"])
kubernetes = repot.kubernetes_provider("kubernetes", cluster_identifier="hub")

in_cluster = pulumi.ResourceOptions(providers=[kubernetes])
addons = repot.Addons("addons", repot.AddonsArgs(site=site), in_cluster)
ready = in_cluster.merge(pulumi.ResourceOptions(depends_on=[addons]))
ingress = repot.Ingress("ingress", repot.IngressArgs(site=site, host=domain), ready)
storage = repot.Storage("storage", repot.StorageArgs(site=site, size="20Gi"), ready)
identity = repot.Identity("identity", repot.IdentityArgs(site=site, host=ingress.host), ready)

# The certificate is self-signed, so both Pulumi and the hub must be told to trust it.
assert ingress.certificate is not None
keycloak = repot.keycloak_provider(
    "keycloak", url=identity.url, password=identity.bot_password, ca_bundle=ingress.certificate
)
opts = ready.merge(pulumi.ResourceOptions(providers=[keycloak]))
bundle = repot.CaBundle("ca-bundle", repot.CaBundleArgs(site=site, pem=ingress.certificate), opts)
trust = repot.Trust(bundle=bundle)
realm = repot.Realm("realm", repot.RealmArgs(site=site, host=ingress.host, trust=trust), opts)
hub = repot.JupyterHub(
    "hub", repot.JupyterHubArgs(site=site, realm=realm.access, home_claim=storage.home_claim), opts
)

pulumi.export("url", hub.url)
pulumi.export("load_balancer", ingress.address)
pulumi.export("root_password", identity.root_password)
