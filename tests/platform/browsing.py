"""What a user does in Chromium. The screenshots go to the sandbox's logs."""

import os
from pathlib import Path

from playwright.sync_api import expect

from tests.platform.people import PASSWORD
from tests.platform.visiting import eventually

PATIENCE = 300_000
expect.set_options(timeout=PATIENCE)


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


def start_notebook(page):
    """Start a server with the chosen profile, and open a new notebook in it."""
    page.get_by_role("button", name="Start").click()
    page.wait_for_url("**/user/*/lab*")
    page.goto(page.url.partition("/lab")[0] + "/lab?reset")  # Close what an earlier test left open.
    page.locator(".jp-LauncherCard[data-category=Notebook]").first.click()


def run_cell(page, code):
    """Run a line of code in the notebook's first cell, and return what it gives."""
    cell, prompt = page.locator(".jp-Cell .cm-content").first, page.locator(".jp-InputPrompt").first

    def is_taken():  # JupyterLab drops a run while it is still choosing the kernel.
        cell.click()
        cell.press("Control+a")
        page.keyboard.insert_text(code)
        cell.press("Control+Enter")
        page.wait_for_timeout(3000)
        return prompt.inner_text().strip("[]: \n")

    eventually(is_taken)
    expect(prompt).not_to_contain_text("*")
    return page.locator(".jp-OutputArea-output").last.inner_text().strip()
