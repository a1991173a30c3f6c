"""One name's address record in Cloudflare."""

from ipaddress import ip_address
from typing import Any

import httpx

from repot.errors import RepotError

API = "https://api.cloudflare.com/client/v4"
_ADDRESS_TYPES = ("A", "AAAA", "CNAME")
_AUTOMATIC_TTL = 1


class Record:
    """The address record of one name in Cloudflare."""

    def __init__(self, token: str, name: str) -> None:
        """Find the zone, which also proves that the token works."""
        self._headers = {"Authorization": f"Bearer {token.strip()}"}
        self._name = name.lower().rstrip(".")
        self._path = f"/zones/{self._zone_id()}/dns_records"

    def point_to(self, address: str) -> str | None:
        """Point the record at an address. Return what was done, or None if it was right."""
        listed = self._call("GET", self._path, params={"name": self._name})
        records = [each for each in listed if each["type"] in _ADDRESS_TYPES]
        if any(each["content"].lower() == address.lower() for each in records):
            return None
        wanted = {"type": _type_for(address), "name": self._name, "content": address}
        if not records:
            # Cloudflare's proxy would drop SSH, SFTP, Dask and Let's Encrypt's TLS challenge.
            self._call("POST", self._path, json=wanted | {"ttl": _AUTOMATIC_TTL, "proxied": False})
            return f"Made the DNS record {self._name}, which leads to {address}."
        if len(records) > 1:
            raise RepotError(
                f"{self._name} has {len(records)} address records in Cloudflare, and none leads to "
                f"{address}. They were left as they are. Keep one, and deploy again."
            )
        (record,) = records
        self._call("PATCH", f"{self._path}/{record['id']}", json=wanted)
        return (
            f"The DNS record {self._name} led to {record['content']}, and now leads to {address}."
        )

    def withdraw_from(self, address: str) -> str | None:
        """Delete the record if it leads to this address, and say so."""
        for record in self._call("GET", self._path, params={"name": self._name}):
            if record["type"] in _ADDRESS_TYPES and record["content"].lower() == address.lower():
                self._call("DELETE", f"{self._path}/{record['id']}")
                return f"Deleted the DNS record {self._name}, which led to {address}."
        return None

    def _zone_id(self) -> str:
        """Return the ID of the longest suffix that is a zone, which may be the name itself."""
        labels = self._name.split(".")
        for start in range(len(labels) - 1):
            if zones := self._call("GET", "/zones", params={"name": ".".join(labels[start:])}):
                return str(max(zones, key=lambda each: each.get("status") == "active")["id"])
        raise RepotError(
            f"Cloudflare shows this token no zone that holds {self._name}. Check `domain`, and "
            "that the token has Zone:Read and DNS:Edit for that zone."
        )

    def _call(self, method: str, path: str, **options: Any) -> Any:
        try:
            response = httpx.request(
                method, API + path, headers=self._headers, timeout=30, **options
            )
            answer = response.json()
        except (httpx.LocalProtocolError, UnicodeError):  # Its text would quote the token.
            raise RepotError("The Cloudflare token has characters that no token has.") from None
        except (httpx.HTTPError, ValueError) as error:
            raise RepotError(f"Cloudflare cannot be asked: {error}.") from None
        if not answer.get("success"):
            causes = "; ".join(each["message"] for each in answer.get("errors", ()))
            raise RepotError(
                f"Cloudflare answered {response.status_code} ({causes}). The token needs "
                f"Zone:Read and DNS:Edit for the zone of {self._name}."
            )
        return answer["result"]


def _type_for(address: str) -> str:
    try:
        return "A" if ip_address(address).version == 4 else "AAAA"
    except ValueError:
        return "CNAME"
