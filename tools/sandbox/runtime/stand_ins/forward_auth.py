"""A stand-in for traefik-forward-auth, which only its image has. It reads the same variables."""

import json
import os
import secrets
import sys
from http.cookies import SimpleCookie
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, quote, urlencode, urlsplit
from urllib.request import Request, urlopen

COOKIE = "_forward_auth"
SESSIONS: dict[str, str] = {}  # The user, by cookie.
RETURNS: dict[str, str] = {}  # Where a sign-in began, by its state.


def provider(name: str) -> str:
    return os.environ[f"PROVIDERS_GENERIC_OAUTH_{name}"]


def client() -> dict[str, str]:
    callback = f"https://{os.environ['AUTH_HOST']}{os.environ['URL_PATH']}"
    return {"client_id": provider("CLIENT_ID"), "redirect_uri": callback}


def user_of(code: str) -> str:
    form = {"grant_type": "authorization_code", "client_secret": provider("CLIENT_SECRET")}
    body = urlencode({**client(), **form, "code": code}).encode()
    with urlopen(provider("TOKEN_URL"), body) as answer:
        bearer = {"Authorization": f"Bearer {json.load(answer)['access_token']}"}
    with urlopen(Request(provider("USER_URL"), headers=bearer)) as answer:
        return str(json.load(answer)[os.environ["USER_ID_PATH"]])


class ForwardAuth(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        asked = self.headers["X-Forwarded-Uri"]
        cookie = SimpleCookie(self.headers.get("Cookie", "")).get(COOKIE)
        fresh = secrets.token_hex()
        if urlsplit(asked).path == os.environ["URL_PATH"]:
            query = dict(parse_qsl(urlsplit(asked).query))
            SESSIONS[fresh] = user_of(query["code"])
            back = f"https://{os.environ['AUTH_HOST']}{RETURNS.pop(query['state'])}"
            self._answer(307, {"Location": back, "Set-Cookie": f"{COOKIE}={fresh}; Path=/"})
        elif cookie and cookie.value in SESSIONS:
            self._answer(200, {"X-Forwarded-User": quote(SESSIONS[cookie.value])})
        else:
            RETURNS[fresh] = asked
            scope = os.environ.get("PROVIDERS_GENERIC_OAUTH_SCOPE", "profile email")
            request = urlencode(
                {**client(), "response_type": "code", "scope": scope, "state": fresh}
            )
            self._answer(307, {"Location": f"{provider('AUTH_URL')}?{request}"})

    def _answer(self, status: int, headers: dict[str, str]) -> None:
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()


if __name__ == "__main__":
    ThreadingHTTPServer((os.environ["POD_IP"], int(sys.argv[1])), ForwardAuth).serve_forever()
