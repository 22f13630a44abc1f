"""The notebooks, the README and the shipped models agree with their sources and records."""

import re
from pathlib import Path

import jupytext
import pytest
from markdown_it import MarkdownIt

import dfst_lib
from dfst_book import summary
from dfst_lib import load_model, shipped_models
from dfst_studies.dfst.runs import weights_digest
from dfst_studies.harness.records import PUBLISHED, finished_record, read_record
from dfst_studies.harness.registry import STUDIES, study_jobs

ROOT = Path(__file__).parents[1]
each_chapter = pytest.mark.parametrize(
    "script", sorted(ROOT.glob("notebooks/[0-9]*.py")), ids=lambda p: p.stem
)
#: What only MyST understands: a role, a directive, a colon fence, an option, a target or a break.
MYST = re.compile(r"(?m)\{[\w:-]+\}`|^\s*(?:[`~]{3,}\{|:::|:\w+:|\(\S+\)=$|\+\+\+$)")


@each_chapter
def test_a_notebook_is_its_script_with_clean_outputs(script):
    source, notebook = jupytext.read(script), jupytext.read(script.with_suffix(".ipynb"))
    cells = [
        [(c.cell_type, c.source, *map(c.metadata.get, ("tags", "jupyter"))) for c in n.cells]
        for n in (source, notebook)
    ]
    assert cells[0] == cells[1], "run: make notebooks"
    assert notebook.metadata.kernelspec.name == "python3"
    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        assert cell.execution_count
        for output in cell.outputs:
            assert output.get("name") != "stderr"
            pictures = [kind for kind in output.get("data", ()) if kind.startswith("image/")]
            assert all(output.metadata[kind]["alt"] for kind in pictures)


@pytest.mark.parametrize(
    "text",
    ["a {term}`table`", "{py:class}`Task`", "```{note}", ":::{tip}", ":class: dropdown", "(top)="],
)
def test_each_kind_of_myst_is_noticed(text):
    assert MYST.search(f"Before.\n{text}\n")


@each_chapter
def test_a_chapter_is_plain_markdown_whose_links_are_real_paths(script, markdown_of):
    text = markdown_of(script.with_suffix(".ipynb"))
    assert MYST.findall(text) == []
    links = re.findall(r'href="(?!https:)([^"#]+)', MarkdownIt().render(text))
    assert links and [link for link in links if not (script.parent / link).exists()] == []


@each_chapter
def test_a_solution_is_folded_in_jupyter_too(script):
    cells = jupytext.read(script).cells
    solution = r"(?s)<details><summary>Solution</summary>\n\n.+\n\n</details>"
    assert any(re.search(solution, cell.source) for cell in cells)
    for cell in (cell for cell in cells if "hide-cell" in cell.metadata.get("tags", ())):
        assert cell.cell_type == "code"
        assert cell.metadata.jupyter == {"source_hidden": True, "outputs_hidden": True}


@each_chapter
def test_a_chapter_opens_with_its_question_and_answer_in_three_sentences(script):
    _, question, answer, *_ = jupytext.read(script).cells[0].source.split("\n\n")
    assert question.startswith("**Question.** ") and answer.startswith("**Answer.** ")
    ends = [re.findall(r"[.?!](?=\s|$)", paragraph) for paragraph in (question, answer)]
    assert ends == [["?"], [".", "."]]


@each_chapter
def test_a_chapter_links_each_abbreviation_that_it_shows_to_the_glossary(script, markdown_of):
    glossary = (ROOT / "book/glossary.md").read_text(encoding="utf-8")
    text = markdown_of(script.with_suffix(".ipynb"))
    shown = {a for a in re.findall(r"(?m)^## ([A-Z-]+)$", glossary) if re.search(rf"\b{a}\b", text)}
    assert {name for name in shown if f"glossary.md#{name.lower()})" not in text} == set()


@pytest.mark.parametrize("name", summary.PAGES)
def test_a_pages_figures_are_the_records(name):
    page = (ROOT / name).read_text(encoding="utf-8")
    assert summary.refreshed(page) == page, "run: python -m dfst_book.summary"
    assert summary.refreshed(page.replace("0 of", "1 of")) == page != page.replace("0 of", "1 of")


@pytest.mark.parametrize("name", shipped_models())
def test_a_shipped_model_is_the_one_that_its_record_describes(name):
    saved = load_model(name)
    outcome = read_record(PUBLISHED / f"{saved.config['record']}.json")["outcome"]
    assert weights_digest(saved.folder) == (outcome["exact"] if saved.table else outcome)["weights"]
    if not saved.table:
        assert dfst_lib.evaluate(saved, cap := min(saved.tested_digits, 20)).robust == cap
    if (
        name == "universal"
        or name.endswith("-softmax")
        or (saved.table and saved.task.walk_grammar)
    ):
        assert dfst_lib.check(name).startswith("valid") and dfst_lib.prove(name).verdict == "proved"


@pytest.mark.parametrize("study", STUDIES)
def test_every_record_is_of_a_job_that_a_profile_runs(study):
    options = {"data": "elsewhere", "device": "cuda"} if study in ("sudoku", "maze", "arc") else {}
    jobs = {job.name: job for p in ("paper", "full") for job in study_jobs(study, p, **options)}
    paths = list((PUBLISHED / study).glob("*.json"))
    assert paths and all(finished_record(jobs[path.stem], PUBLISHED) for path in paths)
