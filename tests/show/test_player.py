import numpy as np
import pytest
from playwright.sync_api import expect

from dfst_lib import AgentTable, DFSTWarning, Player, get_task, play, read_machine, table_to_dfst
from dfst_lib.machines.encoding import Encoding


@pytest.fixture
def show(browser, tmp_path):
    def open_page(player, **options):
        player.save(tmp_path / "player.html")
        page = browser.new_page(offline=True, **options)
        page.goto((tmp_path / "player.html").as_uri())
        return page

    return open_page


def grids(page):
    return ["".join(table.text_content().split()) for table in page.locator("table").all()]


def test_play_step_and_scrub(show, changed):
    expert = get_task("add10").table
    learner = table_to_dfst(changed(expert, ("carry", "8", "7", "D", "unmark")))
    page = show(Player("85+7", {"expert": expert, "learner": learner}))
    for name in ("Step", "Step", "Step", "Back"):
        page.get_by_role("button", name=name).click()
    expect(page.locator("td.head")).to_have_text(["+", "+"])
    slider = page.get_by_role("slider")
    slider.fill(str(int(last := slider.get_attribute("max")) - 3))
    page.get_by_role("button", name="Play").click()
    expect(page.locator("output")).to_have_text(f"{last} / {last}")
    assert grids(page) == ["92", "72"]
    expect(page.locator("p.differs")).to_contain_text("differs since step")
    slider.fill("0")
    assert grids(page) == ["85+7", "85+7"]


@pytest.mark.parametrize("scripts", [True, False])
def test_symbols_and_labels_stay_text(show, scripts):
    rules = [("q", symbol, "&" if symbol == "<" else "<", "R", "q") for symbol in '<&"b>']
    label = "</script><b>'mine'"
    page = show(Player('<b>&"', {label: AgentTable(rules)}), java_script_enabled=scripts)
    assert grids(page) == ['<b>&"'] and page.locator("figcaption").text_content() == label
    if scripts:
        page.get_by_role("slider").fill("5")
        assert grids(page) == ["&<<<<"] and "stuck" in page.locator("p").text_content()
    assert page.locator("b").count() == 0


HIDDEN_CELLS = """(cells) => cells.filter((cell) => {
  const box = cell.getBoundingClientRect(), view = cell.closest(".scroll").getBoundingClientRect();
  return box.left < view.left - 1 || box.right > Math.min(view.right, innerWidth) + 1
    || box.top < view.top - 1 || box.bottom > view.bottom + 1;
}).length"""


@pytest.mark.parametrize("width", [340, 680, 1280])
def test_a_grid_that_can_fit_is_shown_whole(show, width):
    expert = get_task("add2").table
    player = Player("101101+110111", {"expert": expert, "learner": expert})
    page = show(player, viewport={"width": width, "height": 800})
    assert page.eval_on_selector_all("td", HIDDEN_CELLS) == 0


def test_a_grid_too_wide_to_fit_follows_the_head(show):
    player = Player("1" * 30 + "+" + "1" * 30, {"expert": get_task("add2").table})
    page = show(player, viewport={"width": 390, "height": 800})
    for step in (0, 64, 100, 2):
        page.get_by_role("slider").fill(str(step))
        assert page.eval_on_selector_all("td.head", HIDDEN_CELLS) == 0
        assert page.eval_on_selector_all("td", HIDDEN_CELLS) > 0


@pytest.mark.parametrize(
    ("model", "text", "whole"),
    [
        ("universal", Encoding(read_machine("1RB1LB_1LA1RZ"), "").drawing, False),
        ("maze-exact", get_task("maze").sample(np.random.default_rng(4), 11), True),
        ("maze-exact", get_task("maze").sample(np.random.default_rng(4), 31), False),
    ],
    ids=["universal", "maze", "large maze"],
)
def test_a_tall_player_fits_a_phone_and_follows_the_head(show, model, text, whole):
    page = show(play(model, text), viewport={"width": 390, "height": 664})
    last = int((slider := page.get_by_role("slider")).get_attribute("max"))
    for step in (0, last // 3, last // 2, last):
        slider.fill(str(step))
        assert page.locator(".dfst-player").bounding_box()["height"] < 664 - 60  # the book's header
        assert page.eval_on_selector_all("td" if whole else "td.head", HIDDEN_CELLS) == 0


def test_the_player_says_why_a_machine_counts_fewer_steps(show, root):
    page = show(play(root / "examples/machines/increment.yaml", "1011"))
    page.get_by_role("slider").fill("9")
    expect(page.locator("output")).to_have_text("9 / 9")
    expect(page.locator("p")).to_contain_text("the machine itself counts 8, as an agent spends")


def test_the_slider_and_the_counter_agree_after_the_browsers_back(show):
    page = show(Player("85+7", {"expert": get_task("add10").table}))
    page.get_by_role("slider").fill("9")
    page.goto("about:blank")
    page.go_back()
    assert page.locator("output").text_content().split()[0] == page.locator("input").input_value()


def test_a_runaway_is_cut_off():
    runaway = AgentTable([("a", "λ", "1", "R", "b"), ("b", "λ", "1", "D", "a")])
    with pytest.warns(DFSTWarning, match="runaway, cut off after 124 steps"):
        player = Player("_", {"runaway": runaway})
    assert "<figcaption>runaway, cut off after 124 steps" in player._repr_html_()
    assert player.runs["runaway"]["ending"] == "cut off" and len(player._repr_html_()) < 100_000
