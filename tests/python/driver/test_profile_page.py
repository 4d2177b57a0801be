"""The profile's page, in a real browser."""

import numpy as np
import pytest
from browser import open_tab
from small_models import ODD_NAME, compiled, two_layers

import tvm

pytestmark = pytest.mark.large

COMPLAINTS = ("Log.entryAdded", "Runtime.consoleAPICalled", "Runtime.exceptionThrown")


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    with open_tab(tmp_path_factory.mktemp("browser")) as tab:
        yield tab


@pytest.fixture
def page(tab, tmp_path):
    vm = tvm.relax.VirtualMachine(compiled(two_layers), tvm.cpu(), profile=True)
    path = tmp_path / "profile.html"
    path.write_text(vm.profile("main", np.ones((500, 24), np.float32)).html())
    tab.open(path)
    return path


def requests(tab):
    urls = [event["request"]["url"] for event in tab.events_of("Network.requestWillBeSent")]
    return [url for url in urls if not url.startswith("data:")]


def each(tab, selector, expression):
    return tab.evaluate(f"[...document.querySelectorAll('{selector}')].map(e => {expression})")


def test_it_loads_nothing_and_logs_nothing(tab, page):
    assert requests(tab) == [page.as_uri()]
    assert tab.events_of(*COMPLAINTS) == []


def test_the_browser_would_tell(tab, tmp_path):
    path = tmp_path / "bad.html"
    path.write_text('<img src="missing.png">')
    tab.open(path)
    assert (tmp_path / "missing.png").as_uri() in requests(tab)
    assert tab.events_of(*COMPLAINTS)


def test_names_stay_text(tab, page):
    assert each(tab, "script, img", "e.tagName") == []
    for selector in ("tbody", "#roofline", "#arena"):
        assert ODD_NAME in each(tab, selector, "e.textContent")[0]


def test_marks_are_inside_their_plots(tab, page):
    def boxes(selector):
        return each(tab, selector, "e.getBoundingClientRect().toJSON()")

    for plot, marks, count in [("#roofline", "circle", 2), ("#arena", "rect", 1)]:
        (frame,) = boxes(plot)
        assert len(boxes(f"{plot} {marks}")) == count
        for box in boxes(f"{plot} :is({marks}, polyline, text)"):
            assert frame["left"] <= box["left"] < box["right"] <= frame["right"]
            assert frame["top"] <= box["top"] < box["bottom"] <= frame["bottom"]


def test_a_circle_leads_to_its_row(tab, page):
    tab.evaluate(
        "document.querySelector('circle').dispatchEvent(new MouseEvent('click', {bubbles: true}))"
    )
    assert each(tab, "tr:target", "e.id") == ["kernel0"]
