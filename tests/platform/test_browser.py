"""What a user sees in Chromium. The screenshots go to the sandbox's logs."""

import os
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.platform.people import ODD_PROFILE, ODD_USER, PASSWORD
from tests.platform.visiting import eventually
from tools.platform.browser import trusting_home
from tools.toolchain.programs import require

pytestmark = [pytest.mark.live, pytest.mark.full]

PATIENCE = 120_000
expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="module")
def browser(site, tmp_path_factory):
    """It verifies certificates, and has been told to trust the platform's."""
    home = trusting_home(tmp_path_factory.mktemp("browser"), site.certificate)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=require("chromium"),
            args=["--no-proxy-server"],
            env={**os.environ, "HOME": str(home)},
        )


@pytest.fixture
def page(browser, site):
    size = {"width": 1400, "height": 520}
    with browser.new_context(base_url=site.url, viewport=size) as context:
        context.set_default_timeout(PATIENCE)
        yield context.new_page()


def look(page, name):
    page.screenshot(path=Path(os.environ["SANDBOX_LOGS"], f"{name}.png"))


def sign_in(page, name):
    page.goto("/hub/login?next=/hub/spawn")
    page.get_by_text("Sign in with Keycloak").click()
    page.fill("#username", name)
    page.fill("#password", PASSWORD)
    page.click("#kc-login")
    page.wait_for_url("**/hub/spawn*")


def offered(page):
    return [
        text.strip() for text in page.locator("#kubespawner-profiles-list h3").all_inner_texts()
    ]


def test_user_signs_in_sees_only_their_profiles_and_runs_a_cell(site, page):
    page.goto("/")
    expect(page.get_by_text("Geology").first).to_be_visible()
    look(page, "welcome")
    sign_in(page, "bob")
    assert offered(page) == ["Small", "Lab"]
    page.check("input[value=lab]")
    look(page, "profiles")

    page.get_by_role("button", name="Start").click()

    expect(page.locator(".jp-Launcher").first).to_be_visible()
    page.locator(".jp-LauncherCard[data-category=Notebook]").first.click()
    cell, output = page.locator(".jp-Cell .cm-content").first, page.locator(".jp-OutputArea-output")
    fetch = f"urllib.request.urlopen('{site.url}/hub/health')"

    def run_cell():  # JupyterLab drops a run while it is still choosing the kernel.
        cell.click()
        cell.press("Control+a")
        page.keyboard.insert_text(f"import urllib.request; 'status', {fetch}.status")
        cell.press("Control+Enter")
        page.wait_for_timeout(3000)
        return output.count()

    eventually(run_cell)
    look(page, "lab")
    assert output.inner_text().strip() == "('status', 200)"
    (server,) = site.pod_of("bob")["spec"]["containers"]
    assert server["resources"]["limits"]["cpu"] == "2"
    assert (site.files / "claims/jupyterhub-dev-share/home/bob/.bashrc").is_file()
    site.stop("bob")


def test_signing_out_ends_the_session_in_keycloak_too(page):
    sign_in(page, "ada")

    page.goto("/hub/logout")
    if os.environ["SANDBOX_RELEASE"] != "2025.10":  # Keycloak 26 asks first.
        page.click("#kc-logout")
    page.get_by_text("Sign in with Keycloak").click()

    expect(page.locator("#kc-login")).to_be_visible()


def test_names_with_markup_are_shown_as_text(page):
    sign_in(page, ODD_USER)

    assert offered(page) == ["Small", ODD_PROFILE]
    assert ODD_USER in page.locator("nav").text_content()
    assert page.locator("img[src=x], nav b").count() == 0
