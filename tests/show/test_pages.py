"""Every page of the built book, in a browser with no network."""

import re
from pathlib import Path
from urllib.parse import urldefrag, urlparse
from urllib.request import url2pathname

import pytest

BOOK = Path(__file__).parents[2] / "book"
HTML = BOOK / "_build" / "html"
PAGES = re.findall(r"(?:root|file): (\S+)", (BOOK / "_toc.yml").read_text(encoding="utf-8"))
FAULTS = """() => {
  const all = (query) => [...document.querySelectorAll("article " + query)];
  const left = (element) => element.getBoundingClientRect().left;
  const overflows = (box) => box.clientWidth && box.scrollWidth > box.clientWidth + 2;
  return {
    unrendered: all(".math").filter((m) => !m.querySelector(".katex")).map((m) => m.textContent),
    clipped: all("div.math .base").filter((m) => left(m) < left(m.closest("div"))).map(left),
    wrong: all(".katex-error, .stderr, .traceback").map((m) => m.textContent),
    undescribed: all("img").filter((i) => !i.naturalWidth || !/ .* /.test(i.alt)).map((i) => i.src),
    cut: innerWidth < 720 ? [] : all("pre").filter(overflows).map((p) => p.textContent),
    sideways: document.documentElement.scrollWidth > innerWidth ? [innerWidth] : [],
  };
}"""


@pytest.mark.skipif(not HTML.exists(), reason="needs the book: make book")
@pytest.mark.parametrize(("width", "scheme"), [(1300, "light"), (390, "dark")])
@pytest.mark.parametrize("name", PAGES)
def test_a_page_is_whole(browser, name, width, scheme):
    size, problems = {"width": width, "height": 800}, []
    with browser.new_page(offline=True, viewport=size, color_scheme=scheme) as page:
        page.on("pageerror", lambda error: problems.append(error.message))
        page.on("requestfailed", lambda request: problems.append(request.url))
        page.goto((HTML / f"{name}.html").as_uri())
        assert not problems and not any((faults := page.evaluate(FAULTS)).values()), faults
        links = page.eval_on_selector_all("a[href]", "links => links.map((a) => a.href)")
    for address, anchor in {urldefrag(link) for link in links if link.startswith("file:")}:
        target = Path(url2pathname(urlparse(address).path))
        assert target.exists(), address
        assert not anchor or f'id="{anchor}"' in target.read_text(encoding="utf-8"), address


@pytest.mark.skipif(not HTML.exists(), reason="needs the book: make book")
@pytest.mark.parametrize(
    ("query", "wanted", "among"),
    [
        ("verdict", "claims.html", 2),
        ("results", "05_results.html", 2),
        ("9×9", "11_sudoku.html", 6),
        ("9x9", "11_sudoku.html", 6),
        ("step_limit", "Task.step_limit", 2),
    ],
)
def test_a_search_finds_its_page_among_the_first(browser, query, wanted, among):
    with browser.new_page(offline=True) as page:
        page.goto(f"{(HTML / 'search.html').as_uri()}?q={query}")
        page.get_by_text(re.compile("Search finished|did not match")).wait_for()
        links = page.eval_on_selector_all("ul.search li > a", "all => all.map((a) => a.href)")
    assert any(wanted in link for link in links[:among]), links


@pytest.mark.skipif(not HTML.exists(), reason="needs the book: make book")
def test_a_figure_can_be_enlarged_on_a_phone(browser):
    with browser.new_page(offline=True, viewport={"width": 390, "height": 800}) as page:
        page.goto((HTML / "notebooks/01_add2.html").as_uri())
        before = (image := page.locator(".figure-view img").first).bounding_box()["width"]
        page.get_by_role("button", name="Enlarge").first.click()
        assert image.bounding_box()["width"] > 2 * before
