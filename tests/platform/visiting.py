"""The platform as its users and its administrators reach it: through Traefik."""

import base64
import html
import json
import os
import re
import ssl
from pathlib import Path
from urllib.parse import quote

import httpx
import tenacity
from kubernetes import client, config

from repot.model.releases import NEWEST_RELEASE
from repot.model.traefik import NEWER_GROUP, OLDER_GROUP
from tests.platform.people import PASSWORD
from tools.platform.inside import CERTIFICATE

NAMESPACE = "dev"
IS_CURRENT = os.environ.get("SANDBOX_RELEASE") == NEWEST_RELEASE.name
# The group, version and namespace of Traefik's objects.
OF_TRAEFIK = (NEWER_GROUP if IS_CURRENT else OLDER_GROUP, "v1alpha1", NAMESPACE)


def eventually(find):
    """What `find` gives, once that is anything."""
    return tenacity.Retrying(
        retry=tenacity.retry_if_result(lambda found: not found),
        stop=tenacity.stop_after_delay(300),
        wait=tenacity.wait_fixed(0.5),
    )(find)


class Visitors:
    """What needs no token of the hub's."""

    def __init__(self, certificate):
        self.certificate, self.url = certificate, f"https://{os.environ['SANDBOX_DOMAIN']}"
        self.api = config.new_client_from_config(os.environ["SANDBOX_KUBECONFIG"])
        self.core = client.CoreV1Api(self.api)

    def visitor(self):
        """Someone with no session, who trusts only the platform's own certificate."""
        trust = ssl.create_default_context(cafile=self.certificate)
        return httpx.Client(
            base_url=self.url, verify=trust, follow_redirects=True, trust_env=False, timeout=120
        )

    def sign_in(self, name, path="/hub/oauth_login?next=/hub/home"):
        """The session, and the page that it ends on."""
        session = self.visitor()
        page = session.get(path).raise_for_status()
        action = html.unescape(re.search(r'action="([^"]+)"', page.text)[1])
        return session, session.post(action, data={"username": name, "password": PASSWORD})

    def post_profile(self, session, slug, name=None):
        path = f"/hub/spawn/{quote(name, safe='')}" if name else "/hub/spawn"
        return session.post(path, data={"profile": slug, "_xsrf": session.cookies["_xsrf"]})

    def pods(self, selector):
        listed = self.core.list_namespaced_pod(NAMESPACE, label_selector=selector).items
        return [self.api.sanitize_for_serialization(each) for each in listed]

    def pod_of(self, name):
        servers = self.pods("component=singleuser-server")
        owner = "hub.jupyter.org/username"
        return next((it for it in servers if it["metadata"]["annotations"][owner] == name), None)

    def secret(self, name):
        stored = self.core.read_namespaced_secret(name, NAMESPACE).data
        return {key: base64.b64decode(data).decode() for key, data in stored.items()}


class Site(Visitors):
    def __init__(self, checkout):
        super().__init__(checkout.folder / CERTIFICATE)
        self.checkout, self.files = checkout, Path(os.environ["SANDBOX_PLATFORM"])
        self.hub = self.service("tests")

    def service(self, name):
        """A session with the token that one of the hub's services has now."""
        session = self.visitor()
        token = self.secret("hub")[f"hub.services.{name}.apiToken"]
        session.headers["Authorization"] = f"token {token}"
        return session

    def has(self, service):
        return self.checkout.settings.get(service, {}).get("enabled", True)

    def start(self, name, slug):
        """The user's pod, once their server answers."""
        session, _ = self.sign_in(name)
        self.post_profile(session, slug).raise_for_status()
        eventually(lambda: not self.user(name)["pending"])
        assert self.user(name)["server"], "The hub's log says why."
        return self.pod_of(name)

    def stop(self, name):
        self.hub.delete(f"{self._user_path(name)}/server").raise_for_status()
        eventually(lambda: not (self.user(name)["pending"] or self.pod_of(name)))

    def user(self, name):
        return self.hub.get(self._user_path(name)).raise_for_status().json()

    def token_of(self, name):
        made = self.hub.post(f"{self._user_path(name)}/tokens", json={})
        return made.raise_for_status().json()["token"]

    def dask(self, name):
        self.sign_in(name)
        session = self.visitor()
        session.headers["Authorization"] = f"jupyterhub {self.token_of(name)}"
        return session

    def conda_store(self, name):
        return self.sign_in(name, "/conda-store/login/")[0]

    def hub_values(self):
        return json.loads(self.secret("hub")["values.json"])

    def restart(self, selector, path):
        """Until the new pod answers at that path."""
        (old,) = self.pods(selector)
        self.core.delete_namespaced_pod(old["metadata"]["name"], NAMESPACE, grace_period_seconds=1)

        def is_back():
            pods = [(it["metadata"]["uid"], it["status"]["phase"]) for it in self.pods(selector)]
            is_new = [phase for uid, phase in pods if uid != old["metadata"]["uid"]] == ["Running"]
            return len(pods) == 1 and is_new and self.visitor().get(path).is_success

        eventually(is_back)

    def _user_path(self, name):
        return f"/hub/api/users/{quote(name, safe='')}"
