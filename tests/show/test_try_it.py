"""The book's widget, in a browser with no network, against the same networks in Python."""

import random
import re
import runpy
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from playwright.sync_api import expect

from dfst_lib import get_task, load_model, trace_table
from dfst_lib.grid.reference import cells_of, rules_fired
from dfst_lib.grid.trace import Trace

BOOK = Path(__file__).parents[2] / "book"
EXTENSION = runpy.run_path(str(BOOK / "_ext/try_it.py"))
OFFERS = EXTENSION["OFFERS"]
PATIENCE = 30_000  # milliseconds, for a busy machine
#: Keep what the widget hands to the player.
SPY = """() => {
  const real = dfstPlayer;
  dfstPlayer = (element, data, onShow) => real(element, (window.shown = data), onShow);
}"""
STEPS = """() => ["read", "write", "move"].map((field) => {
  const names = field === "move" ? "UDLRS" : shown.symbols;
  return Array.from(shown.runs.at(-1)[field], (index) => names[index]).join("");
})"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    EXTENSION["write_files"](folder := tmp_path_factory.mktemp("site"))
    tags = {"css": '<link rel="stylesheet" href="{}">', "js": '<script defer src="{}"></script>'}
    head = "".join(tags[name.split(".")[1]].format(name) for name in EXTENSION["FILES"])
    body = EXTENSION["with_widgets"](f'<div class="try-it" data-tasks="{" ".join(OFFERS)}">.</div>')
    (folder / "page.html").write_text(f'<!doctype html><meta charset="utf-8">{head}{body}', "utf-8")
    return folder


@pytest.fixture(scope="module")
def tab(browser):
    with browser.new_page(offline=True, reduced_motion="reduce") as page:
        page.set_default_timeout(PATIENCE)
        yield page


@pytest.fixture
def page(tab, site):
    tab.goto((shutil.copytree(site, Path("site").resolve()) / "page.html").as_uri())
    says(tab, "Right")
    tab.evaluate(SPY)
    yield tab
    assert not tab.page_errors()


def says(page, words):
    expect(page.locator(".verdict")).to_contain_text(words, timeout=PATIENCE)


def submit(page, name, a, b):
    page.get_by_label("Task").select_option(name)
    expect(page.locator(".about")).to_contain_text(
        f"Up to {OFFERS[name].limit:,} digits each, in base {get_task(name).base}.",
        timeout=PATIENCE,
    )
    page.get_by_label("First number").fill(a)
    page.get_by_label("Second number").fill(b)
    page.keyboard.press("Enter")


def number(digits, size, seed):
    return "".join(random.Random(seed).choices(digits, k=size))


@pytest.mark.parametrize(
    ("name", "size"), [("add2", 60), ("add10", 200), ("mult2", 20), ("mult10", 20)]
)
def test_the_browser_takes_pythons_steps(page, name, size):
    task, model = get_task(name), load_model(name)
    long = number(task.digits, size, 1), number(task.digits, size, 2)
    for a, b in long, (task.digits[-1] * 12, "1"), ("0", "0"), ("01", task.digits[-1] * 7):
        trace = model.start(text := a + task.operator + b).record(task.step_limit(text))
        submit(page, name, a, b)
        says(page, f"Right, in {trace.steps:,} steps")
        assert Trace(*page.evaluate(STEPS)) == trace
        assert page.locator(".answer").text_content() == f"= {task.answer(text)}"


def test_the_player_shows_pythons_grid_hidden_state_and_table_state(page):
    text, network = f"{'7' * 40}+{'58' * 20}", load_model("add10").network
    submit(page, "add10", *text.split("+"))
    says(page, f"Right, in {trace_table(get_task('add10').table, text).steps:,} steps")
    cells, hidden, frames = cells_of(text), network.h0.detach(), {}
    for step, rule in enumerate(rules_fired(get_task("add10").table, cells), start=1):
        hidden = network.A[network.symbols.index(rule.read)].detach() @ hidden
        row = "".join(symbol for (y, _), symbol in sorted(cells.items()) if y == 0)
        frames[step] = hidden.numpy(), rule.next_state, row.replace("λ", "")
    for step in 1000, 128, 127, 3001, 83:
        hidden, state, row = frames[step]
        page.get_by_role("slider").fill(str(step))
        bars = page.locator(".now").get_attribute("d").split("M")[1:]
        heights = np.array([-float(bar.split()[1].split("h")[0]) for bar in bars])
        assert np.allclose(heights / abs(heights).max(), hidden / abs(hidden).max(), atol=2e-3)
        note = page.locator(".state p").text_content()
        assert f"“{state}”" in note and float(note.split()[-1]) > 0.8
        assert len(shown := page.locator("tr").first.text_content()) > 20 and shown in row


@pytest.mark.parametrize(
    ("weights", "row", "words"),
    [
        ("B", 5, "gave that answer"),  # it writes 3 whenever it reads 7
        ("C", 4, "left no number"),  # it stays there
        ("C", 0, "the network (walked off the grid|ran out of steps|left no number)"),
    ],
)
def test_a_network_that_errs_is_shown_erring(page, weights, row, words):
    network = load_model("add10").network
    with torch.no_grad():
        scores = getattr(network, weights)[network.symbols.index("7")]
        scores[row] = 10 * scores.sum(0)  # one score is near 1, and the rest near 0
    Path("site/add10.js").write_text(EXTENSION["network_script"]("add10", network))
    submit(page, "add10", "17", "1")
    says(page, "first differs from its expert at step 2. JavaScript's BigInt gives 18.")
    says(page, re.compile(f"^✗ Wrong.*{words}"))
    steps = Trace(*page.evaluate(STEPS))
    assert steps == load_model(network).start("17+1").record(steps.steps)
    expect(page.locator("p.differs")).to_contain_text("differs since step 2")
    expect(page.locator(".state p")).to_contain_text("left the expert's run")


@pytest.mark.parametrize("stop", ["Escape", "button", "another run"])
def test_a_long_run_shows_progress_and_can_be_stopped(page, stop):
    submit(page, "mult10", "9" * 200, "8" * 200)
    expect(page.locator(".working")).to_contain_text(" of about ", timeout=PATIENCE)
    assert 0 < page.get_by_role("progressbar").evaluate("bar => bar.value") < 1
    if stop == "another run":
        submit(page, "mult10", "9", "8")
    elif stop == "button":
        page.get_by_role("button", name="Stop").press("Enter")
    else:
        page.keyboard.press(stop)
    says(page, "Right" if stop == "another run" else "Stopped after")
    expect(page.locator(".working")).to_be_hidden()
    expect(page.locator(".answer")).to_have_text("= 72" if stop == "another run" else "")
    assert page.locator("form :focus").count() == 1


def test_bad_input_gets_a_message_beside_its_field(page):
    field = page.get_by_label("Second number")
    message = page.locator(f"#{field.get_attribute('aria-describedby')}")
    for name, typed, words in [
        ("add2", "102", "“2” is not a digit here"),
        ("add10", " ", "Type a number."),
        ("add10", "<img src=x>", "“<” is not a digit"),
        ("add10", "-3", "“-”"),
        ("add10", "2²", "“²”"),
        ("add10", "1" * 1001, "1,001 digits, and the limit here is 1,000"),
        ("mult10", "1" * 201, "the limit here is 200"),
    ]:
        submit(page, name, "1", typed)
        expect(message).to_contain_text(words)
        expect(field).to_be_focused()
        assert page.locator(".result").text_content().strip() == ""
    assert page.locator("img").count() == 0
    submit(page, "add10", " 1 000 000 ", "007")
    expect(page.locator(".answer")).to_have_text("= 1000007")
    expect(message).to_be_empty()


def test_a_network_is_loaded_when_chosen_and_again_if_that_failed(page):
    assert page.evaluate("Object.keys(dfstNetworks)") == ["add2"]
    away = Path("site/mult2.js").rename("away.js")
    page.get_by_label("Task").select_option("mult2")
    says(page, "did not load")
    away.rename("site/mult2.js")
    page.get_by_role("button", name="Run").click()
    expect(page.locator(".answer")).to_have_text(f"= {0b1011 * 0b110:b}", timeout=PATIENCE)


@pytest.mark.skipif(not (BOOK / "_build/html").exists(), reason="needs the book: make book")
@pytest.mark.parametrize(
    ("place", "name"), [("intro", "add10"), *((f"notebooks/0?_{n}", n) for n in OFFERS)]
)
def test_the_book_has_it_and_it_fits_a_phone(browser, place, name):
    (path,) = (BOOK / "_build/html").glob(f"{place}.html")
    with browser.new_page(offline=True, viewport={"width": 390, "height": 664}) as page:
        page.goto(path.as_uri())
        says(page, "Right")
        assert page.evaluate("Object.keys(dfstNetworks)") == [name]
        assert page.locator(".try-it .dfst-player").bounding_box()["height"] < 664 - 60
