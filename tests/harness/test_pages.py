"""The report and the dashboard, in a headless Chromium that has no network."""

import shutil
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote, urlparse

import pytest

import made_up
from cnw.results import shipped
from made_up import at_commit, saved, timed

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("runs")]

HOSTILE = '</script><img src=x onerror="window.broken=1">'
NO_NETWORK = ["--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server"]


@contextmanager
def opened(file):
    """Fails if the page asks for anything but local files, or has an error."""
    from playwright.sync_api import sync_playwright  # which only `make test-all` installs

    complaints = []
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=NO_NETWORK)
        page = browser.new_context(offline=True).new_page()
        page.on("pageerror", complaints.append)
        page.on("requestfailed", complaints.append)
        page.on("request", lambda r: r.url.startswith(("file:", "data:")) or complaints.append(r))
        page.goto(file.as_uri())
        yield page
        assert not page.evaluate("window.broken")
        browser.close()
    assert not complaints


def test_the_report_opens_with_its_answers_and_every_picture_and_link_works(
    cnw, tmp_path, monkeypatch
):
    monkeypatch.delenv(shipped.VARIABLE)
    saved(
        *(
            timed("cth", 1, os, ranks_per_node=n, name="cth-any")
            for os in ("cnw", "cnl", HOSTILE)
            for n in (1, 4)
        ),
        made_up.simulated(made_up.pallas(3) + HOSTILE),
    )
    assert cnw("report", "--output", tmp_path / "my report", timeout=280).returncode == 0
    with opened(tmp_path / "my report" / "index.html") as page:
        first, second, *_ = page.locator(".answer strong").all_inner_texts()
        assert "four cores" in first and "ahead of cnl" in second
        assert page.locator(".answer").first.bounding_box()["y"] < page.viewport_size["height"]
        widths = page.evaluate("[...document.images].map(each => each.naturalWidth)")
        assert widths and all(widths)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        for address in set(page.evaluate("[...document.links].map(each => each.href)")):
            place = urlparse(address)
            assert Path(unquote(place.path)).is_file(), address
            assert not place.fragment or page.locator(f'[id="{unquote(place.fragment)}"]').count()
        page.locator("table", has_text="Four ranks on each kernel").locator("a").first.click()
        assert HOSTILE in page.locator("body").inner_text()


def test_the_dashboard_puts_the_worst_first_and_filters_and_opens_a_figure(cnw, tmp_path):
    for commit in range(6):
        steady = (timed("gtc", 1, "cnl", case=f"phase{n}") for n in range(60))
        worse = timed("pop", 1 + (commit >= 4), case=HOSTILE), timed("cth", 1 + 0.1 * (commit >= 2))
        at_commit(saved(*steady, *worse), f"commit{commit}")
    assert cnw("dashboard", "--output", tmp_path / "page.html").returncode == 0
    with opened(tmp_path / "page.html") as page:
        rows = page.locator("tr.metric")
        assert rows.count() == 50
        assert all(each in rows.first.inner_text() for each in (HOSTILE, "100.0% worse", "commit4"))
        assert "10.0% worse" in rows.nth(1).inner_text()
        rows.first.click()
        assert "the level moves from 1 to 2" in page.locator(".detail").inner_text()
        assert page.locator(".detail line.change").count() == 1

        page.click("#more")
        assert rows.count() == 62
        page.select_option("[name=show]", "worse")
        assert rows.count() == 2
        page.fill("[name=search]", "CTH")
        assert rows.count() == 1
        page.select_option("[name=kernel]", "cnl")
        assert page.inner_text("#count") == "0 of 0 shown."
