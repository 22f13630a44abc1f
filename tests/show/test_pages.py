"""Every page of the built book, in a browser with no network."""

import re
from pathlib import Path
from urllib.parse import urldefrag, urlparse
from urllib.request import url2pathname

import nbformat
import pytest
from bs4 import BeautifulSoup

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
    wide: all(":is(div.math, div.math .katex-html)").filter(overflows).map((m) => m.innerText),
    tiny: all("div.math").filter((m) => parseInt(m.style.fontSize) < 70).map((m) => m.innerText),
    wrong: all(".katex-error, .stderr, .traceback").map((m) => m.textContent),
    undescribed: all("img").filter((i) => !i.naturalWidth || !/ .* /.test(i.alt)).map((i) => i.src),
    cut: innerWidth < 720 ? [] : all("pre").filter(overflows).map((p) => p.textContent),
    sideways: document.documentElement.scrollWidth > innerWidth ? [innerWidth] : [],
  };
}"""
#: Swipe each table that is too wide to its end. Return those with no cue, or with no room beside
#: their row labels, or whose labels moved.
LOST_TABLES = """() => [...document.querySelectorAll("article table.table")].filter((table) => {
  const box = table.parentElement, label = table.rows[1].cells[0];
  if (box.scrollWidth <= box.clientWidth + 2) return false;
  box.scrollLeft = box.scrollWidth;
  const { left, width } = label.getBoundingClientRect();
  const cue = box.previousElementSibling;
  return !(cue?.checkVisibility() && /more columns/.test(cue.textContent)
    && Math.abs(left - box.getBoundingClientRect().left) < 2 && width < box.clientWidth / 2
    && !getComputedStyle(label).backgroundColor.startsWith("rgba"));
}).map((table) => table.rows[0].textContent)"""
NEXT_FRAME = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
needs_the_book = pytest.mark.skipif(not HTML.exists(), reason="needs the book: make book")


def built(name):
    return BeautifulSoup((HTML / f"{name}.html").read_text(encoding="utf-8"), "html.parser")


@needs_the_book
@pytest.mark.parametrize(("width", "scheme"), [(1300, "light"), (390, "dark")])
@pytest.mark.parametrize("name", PAGES)
def test_a_page_is_whole(browser, name, width, scheme):
    size, problems = {"width": width, "height": 800}, []
    with browser.new_page(offline=True, viewport=size, color_scheme=scheme) as page:
        page.on("pageerror", lambda error: problems.append(error.message))
        page.on("requestfailed", lambda request: problems.append(request.url))
        page.goto((HTML / f"{name}.html").as_uri())
        page.eval_on_selector_all("article details", "all => all.map((d) => d.open = true)")
        page.evaluate(f"document.fonts.ready.then(() => {NEXT_FRAME})")
        faults = page.evaluate(FAULTS) | {"tables": page.evaluate(LOST_TABLES), "load": problems}
        assert {kind: found for kind, found in faults.items() if found} == {}
        links = page.eval_on_selector_all("a[href]", "links => links.map((a) => a.href)")
    for address, anchor in {urldefrag(link) for link in links if link.startswith("file:")}:
        target = Path(url2pathname(urlparse(address).path))
        assert target.exists(), address
        assert not anchor or f'id="{anchor}"' in target.read_text(encoding="utf-8"), address


@needs_the_book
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


@needs_the_book
def test_a_figure_can_be_enlarged_on_a_phone(browser):
    with browser.new_page(offline=True, viewport={"width": 390, "height": 800}) as page:
        page.goto((HTML / "notebooks/01_add2.html").as_uri())
        before = (image := page.locator(".figure-view img").first).bounding_box()["width"]
        page.get_by_role("button", name="Enlarge").first.click()
        assert image.bounding_box()["width"] > 2 * before


@needs_the_book
@pytest.mark.parametrize("name", [name for name in PAGES if name.startswith("notebooks/")])
def test_a_chapter_keeps_each_figures_description_and_folds_its_solution(name):
    notebook, page = nbformat.read(BOOK.parent / f"{name}.ipynb", 4), built(name)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    kinds = [(o, kind) for o in outputs for kind in o.get("data", ()) if kind.startswith("image/")]
    alts = [output.metadata[kind]["alt"] for output, kind in kinds]
    assert [image["alt"] for image in page.select(".cell_output img")] == alts
    solution = page.find("summary", string="Solution").parent
    assert solution.p and not solution.has_attr("open")
    assert (HTML / f"_sources/{name}.ipynb").read_bytes() == (
        BOOK.parent / f"{name}.ipynb"
    ).read_bytes()


@needs_the_book
def test_no_two_entries_of_the_sidebar_are_alike():
    entries = [link.get_text().strip().lower() for link in built("intro").select(".bd-sidenav a")]
    assert len(set(entries)) == len(entries) == len(PAGES)


@needs_the_book
def test_the_reference_keeps_an_attributes_comment_whole():
    page = built("api")
    assert "Type:" not in [field.get_text() for field in page.select(".field-list > dt")]
    robust = page.find(id=re.compile(r"Generalisation\.robust$"))
    assert robust.find_next("dd").get_text().startswith("RLG: ")


@needs_the_book
def test_the_reference_has_an_entry_for_each_class_of_ours_that_it_gives():
    code = "".join(path.read_text(encoding="utf-8") for path in BOOK.parent.glob("dfst_*/**/*.py"))
    ours, page = set(re.findall(r"(?m)^class (\w+)", code)), built("api")
    entries = {name.get_text() for name in page.select("dl.class > dt .sig-name")}
    returned = [dt.find_next("dd") for dt in page.select("dt") if dt.get_text() == "Return type:"]
    places = returned + page.select("dl.attribute > dt, dl.property > dt")
    named = {word for place in places for word in re.findall(r"\w+", place.get_text())}
    assert {"Outcome", "Dataset"} <= named and named & ours <= entries
