"""A PostgreSQL server, with the accounts and rights that Bitnami's image gives it."""

import socket
from dataclasses import dataclass
from pathlib import Path

from repot.model.jobs.pods import Database
from tools.sandbox.databases import programs
from tools.sandbox.servers import Daemon
from tools.toolchain.programs import require, run

PORT = 5432


def major_of(image: str) -> int:
    """Return the major version that runs for an image. Bitnami's `latest` counts as 17."""
    major = image.rpartition(":")[2].partition(".")[0]
    return int(major) if major.isdecimal() else 17


@dataclass(frozen=True)
class Postgres:
    database: Database
    password: str

    def start(self, disk: Path, address: str, log: Path) -> Daemon:
        data = disk / "data"
        if not data.exists():
            self._initialise(data)
        (data / "postmaster.pid").unlink(missing_ok=True)
        settings = [f"--listen_addresses={address}", "--unix_socket_directories=", "--fsync=off"]
        daemon = Daemon([*self._as_user("postgres"), "-D", data, *settings], log, disk)

        def answers() -> None:
            socket.create_connection((address, PORT)).close()
            if b"ready to accept" not in log.read_bytes():
                raise ConnectionError

        daemon.wait_until(answers)
        return daemon

    def query(self, sql: str) -> str:
        """Through its Service."""
        it = self.database
        given = {"PGHOST": it.host, "PGUSER": it.user, "PGDATABASE": it.name}
        psql = programs.postgres(major_of(it.image)) / "psql"
        return run(psql, "-XAtc", sql, environment=given | {"PGPASSWORD": self.password})

    def _initialise(self, data: Path) -> None:
        it = self.database
        run(
            *self._as_user("initdb"),
            "-U",
            "postgres",
            "-A",
            "trust",
            "-E",
            "UTF8",
            "--no-sync",
            data,
        )
        (data / "pg_hba.conf").write_text("host all all 0.0.0.0/0 md5\n")
        verb, rights = ("ALTER", "") if it.user == "postgres" else ("CREATE", "LOGIN CREATEDB")
        statements = [
            f"{verb} ROLE {it.user} {rights} PASSWORD '{self.password}'",
            f'CREATE DATABASE "{it.name}"',
            f'GRANT ALL ON DATABASE "{it.name}" TO {it.user}',
            *(
                [f'ALTER DATABASE "{it.name}" OWNER TO {it.user}']
                if major_of(it.image) > 11
                else []
            ),
        ]
        single = [*self._as_user("postgres"), "--single", "-D", data, "postgres"]
        run("sh", "-c", 'sql=$1; shift; echo "$sql" | "$@"', "sh", "\n".join(statements), *single)

    def _as_user(self, program: str) -> list[str | Path]:
        """It refuses to run as root. `nobody` is in every password file."""
        as_nobody = [require("unshare"), "--map-user=65534", "--map-group=65534"]
        return [*as_nobody, programs.postgres(major_of(self.database.image)) / program]
