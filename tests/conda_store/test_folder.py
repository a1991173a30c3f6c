"""An old conda-store's data moves to release 2027.1, which keeps the builds' files in a folder."""

import json
import shutil
import socket
import subprocess
import time
from dataclasses import replace
from urllib.parse import parse_qs, urlsplit

import httpx
import pytest

from repot.model.conda_store import FILES_FOLDER, MINIO, WORKER
from repot.model.jobs import backup
from repot.model.jobs.conda_store import database_job, digest_job, files_job
from tests.conda_store.conftest import NEW, OLD, SHARE, URL, job_site
from tests.live.stores import contents
from tools.sandbox.runtime import programs

pytestmark = pytest.mark.full

BUILD = "/conda-store/api/v1/build/1"
FILES = {
    "logs/": b"<script>built</script>",
    "conda-lock.yaml": b'{"version": 1}',
    "archive/": bytes(range(256)) * 5000,
}
STATUSES = "SELECT status FROM build ORDER BY id"


def succeeded(ended):
    assert ended.returncode == 0, ended.stdout + ended.stderr
    return ended.stdout


def files_of(client):
    return {name: client.get(f"{BUILD}/{name}", follow_redirects=True).content for name in FILES}


def link_to(client, name):
    return client.get(f"{BUILD}/{name}").headers["location"]


def readers_of(path):
    """Return which of the platform's users can read a file, even with its folder mounted."""
    users = {"server": (1000, 1000), "notebook": (1000, 100), "build": (20001, 20001)}
    return [
        name
        for name, (user, group) in users.items()
        if not subprocess.run(
            ["cat", path], user=user, group=group, extra_groups=[], capture_output=True, check=False
        ).returncode
    ]


def eventually(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.5)


@pytest.fixture(scope="module")
def old(platform):
    platform.add_builds("LocalStorage", {"storage_path": "/data/conda-store"})
    return platform


@pytest.fixture(scope="module")
def moved(old):
    before = contents(old.disk(MINIO))
    for _ in range(2):  # A step that was cut short runs both again.
        succeeded(old.job(files_job(job_site(OLD), "move")))
        succeeded(old.job(database_job(job_site(OLD), "move", old.new)))
    assert contents(old.disk(MINIO)) == before
    return old


def test_digest_tells_whether_minio_has_changed_since_the_copy(old):
    copied = succeeded(old.job(files_job(job_site(OLD), "move")))
    same = succeeded(old.job(digest_job(job_site(OLD), "move")))
    (log,) = old.disk(MINIO).glob("conda-store/logs/*")
    log.write_bytes(FILES["logs/"])

    assert copied == same != succeeded(old.job(digest_job(job_site(OLD), "move")))


def test_minio_that_keeps_no_plain_files_is_refused(old):
    folder = old.disk(MINIO) / "conda-store/logs/1.log"
    folder.mkdir()
    (folder / "xl.meta").touch()

    ended = old.job(files_job(job_site(OLD), "move"))

    shutil.rmtree(folder)
    assert (ended.returncode, "a format of its own" in ended.stderr) == (1, True)


def test_copy_of_the_database_that_differs_fails_and_names_the_table(old):
    job = database_job(job_site(OLD), "move", old.new)
    steps = job["template"]["spec"]["initContainers"]
    damage = ["psql", "-c", "UPDATE specification SET name = 'another'"]
    steps.insert(2, steps[1] | {"command": damage})

    ended = old.job(job)

    assert (ended.returncode, ended.stdout) == (1, "The copy differs in the table specification\n")


def test_waiting_build_fails_in_the_copy_and_the_old_database_is_untouched(moved):
    assert moved.query(moved.new, STATUSES).split() == ["COMPLETED", "FAILED"]
    assert moved.query(moved.old, STATUSES).split() == ["COMPLETED", "QUEUED"]


@pytest.fixture(scope="class")
def client(moved):
    with moved.server() as started:
        yield started


class TestServer:
    def test_old_builds_files_are_found(self, client):
        assert files_of(client) == FILES

    def test_log_is_never_a_page(self, client):
        headers = client.get(link_to(client, "logs/")).headers

        assert headers["content-type"].startswith("text/plain")
        assert headers["x-content-type-options"] == "nosniff"

    def test_link_opens_only_its_own_file_and_only_until_its_time(self, client):
        log, lock = (urlsplit(link_to(client, name)) for name in ("logs/", "conda-lock.yaml"))
        query = {key: value for key, (value,) in parse_qs(log.query).items()}
        later = query | {"expires": int(query["expires"]) + 1}

        answers = [
            client.get(log.path),
            client.get(lock.path, params=query),
            client.get(log.path, params=later),
            client.get(log.path, params=query | {"signature": "é"}),
        ]

        assert [answer.status_code for answer in answers] == [403] * 4
        assert 3000 < int(query["expires"]) - time.time() <= 3600

    def test_link_needs_a_sign_in_too(self, client):
        assert httpx.get(URL + link_to(client, "logs/"), trust_env=False).status_code == 401

    def test_folder_is_not_served_as_conda_stores_own_storage_would_be(self, client):
        key = urlsplit(link_to(client, "logs/")).path.removeprefix("/conda-store/api/files/")

        assert FILES["logs/"] not in client.get(f"/conda-store/storage/{key}").content

    def test_build_without_a_log_is_not_found(self, client):
        answer = client.get("/conda-store/api/v1/build/2/logs/", follow_redirects=True)

        assert answer.status_code == 404

    @pytest.mark.parametrize("tools", [programs.tools, programs.current_tools])
    def test_route_leaves_the_internal_pages_out_on_traefik_2_and_3(self, moved, client, tools):
        (route,) = moved.objects["IngressRoute", "conda-store-server"]["spec"]["routes"]
        routers = {"store": {"rule": route["match"], "service": "store"}}
        services = {"store": {"loadBalancer": {"servers": [{"url": URL}]}}}
        file = moved.folder / "routes.yaml"
        file.write_text(json.dumps({"http": {"routers": routers, "services": services}}))
        options = [f"--providers.file.filename={file}", "--entrypoints.web.address=127.0.0.1:8000"]
        headers = {**client.headers, "host": "nebari.example.com"}
        front = httpx.Client(base_url="http://127.0.0.1:8000", headers=headers, trust_env=False)
        command = [tools() / "traefik", "--global.checknewversion=false", *options]
        traefik = moved.start_program(command, lambda: front.get(f"{BUILD}/").raise_for_status())
        spellings = [f"{start}penapi.json" for start in ("/o", "%2Fo", "/%2Fo", "/%6F", "//o")]

        files = files_of(front)
        pages = [front.get(f"/conda-store{it}", follow_redirects=True).text for it in spellings]

        moved.end(traefik)
        assert files == FILES
        assert '"openapi":' in client.get("/conda-store/openapi.json").text
        assert [page for page in pages if '"openapi":' in page] == []

    def test_worker_writes_a_log_that_only_the_server_reads_and_deletes_files(self, moved, client):
        folder = moved.disk(SHARE) / FILES_FOLDER
        folder.chmod(0o777)  # As the kubelet may have made it.
        copied = set(folder.glob("*/*"))
        worker = moved.start(moved.pod(WORKER), lambda: None)
        wanted = {"namespace": "ada", "specification": json.dumps({"name": "offline"})}
        # conda-store takes no build until the worker has measured its disk.
        measured = "SELECT count(*) FROM conda_store_configuration WHERE free_storage > 0"
        eventually(lambda: moved.query(moved.new, measured) == "1")

        made = client.post("/conda-store/api/v1/specification/", json=wanted).json()["data"]
        build = f"/conda-store/api/v1/build/{made['build_id']}"
        eventually(lambda: client.get(f"{build}/").json()["data"]["status"] == "FAILED")
        client.delete(f"{BUILD}/").raise_for_status()
        eventually(lambda: not list(folder.glob("archive/*")))

        moved.end(worker)
        (log,) = set(folder.glob("logs/*")) - copied
        assert "starting build" in client.get(f"{build}/logs/", follow_redirects=True).text
        assert (folder.stat().st_mode & 0o7777, folder.stat().st_gid) == (0o750, 1000)
        folder.chmod(0o755)  # As the hub does to each folder that a user's server mounts.
        for path in (log, *(path for path in copied if path.exists())):
            assert readers_of(path) == ["server"]


def test_link_is_refused_once_it_has_expired(moved):
    secret = moved.texts["conda-store-secret"]
    usual = secret["config.json"]
    brief = {"extra-settings": {"FolderStorage": {"link_seconds": 0}}}
    secret["config.json"] = json.dumps(json.loads(usual) | brief)

    with moved.server() as client:
        secret["config.json"] = usual
        assert client.get(link_to(client, "logs/")).status_code == 403


def test_queue_needs_its_password(platform):
    with socket.create_connection(("127.0.0.1", 6379)) as queue:
        queue.sendall(b"PING\r\n")

        assert queue.recv(100).startswith(b"-NOAUTH")


def back_up(platform, release):
    """Back conda-store up, then lose the new release's data. Return the snapshot's ID."""
    restic = {"RESTIC_REPOSITORY": "/mnt/backups", "RESTIC_PASSWORD": "test", "ORIGIN": "a"}
    platform.texts["backup-variables"] = restic
    settings = {"RUN": "20270101T000000Z", "REASON": "request", "MAKES_REPOSITORY": "yes"}
    site = replace(job_site(release), parts=[backup.CONDA_STORE])
    succeeded(platform.job(backup.backup_job(site, backup.CONDA_STORE, "backup", settings)))
    shutil.rmtree(platform.disk(SHARE) / FILES_FOLDER, ignore_errors=release == OLD)
    platform.query(platform.new, "TRUNCATE build CASCADE")
    return json.loads(succeeded(platform.job(backup.list_job(site, "backup"))))[-1]["id"]


def test_backups_of_the_older_release_and_then_of_this_one_are_restored_whole(moved):
    shutil.rmtree(moved.disk(SHARE) / FILES_FOLDER)  # The older release has no such folder.
    for release in (OLD, NEW):
        snapshot, site = back_up(moved, release), job_site(NEW)

        succeeded(moved.job(backup.database_job(site, "backup", backup.CONDA_STORE, snapshot)))
        succeeded(moved.job(backup.environments_job(site, "backup", snapshot)))

        (log,) = (moved.disk(SHARE) / FILES_FOLDER).glob("logs/*geo*")
        assert readers_of(log) == ["server"]
    with moved.server() as client:
        assert files_of(client) == FILES
