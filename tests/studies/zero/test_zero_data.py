"""The problems, the holdout and the corpus. Nothing held out may leak into training."""

import codecs
import gzip
import re
from itertools import combinations, product
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dfst_lib.errors import BadInput
from dfst_studies.zero import english as corpus
from dfst_studies.zero.data import Run, all_problems, pools
from dfst_studies.zero.english import ARITHMETIC, SYMBOLS, encode, filtered, unfiltered

DIGITS = [(base, digit) for base in (10, 8) for digit in range(base)]
TEXT = "Café prices rose 12% — “again”.\nWe paid 3+4=7 dollars for the well-known cake.\n" * 500


def totals(question):
    return np.cumsum([int(term) for term in re.findall(r"[+-]?\d", question)]).tolist()


@pytest.mark.parametrize(("base", "count"), [(10, 48_545), (8, 20_426)])
def test_every_problem_is_there_once_and_is_true(base, count):
    problems = all_problems(base)
    assert len({problem.question for problem in problems}) == len(problems) == count
    for problem in problems:
        running = totals(problem.question)
        assert min(running) >= 0 and running[-1] == int(problem.answer, base)
        assert list(problem.totals) == running[1:-1]


def test_the_first_rule_that_matches_decides():
    named = {str(problem): problem for problem in all_problems(10)}
    texts = "4+0=4", "6-6=0", "6-6+0=0", "6-6+2=2", "4+6=10"
    assert [named[text].pool(0) for text in texts] == ["held out"] * 3 + ["discarded", "clean"]
    assert [named[text].role(0) for text in texts[:3]] == ["operand", "answer", "both"]
    assert named["4+6=10"].pool(1) == "discarded"
    assert [len(pool) for pool in pools(10, 0).values()] == [17_507, 1782, 29_256]


@pytest.mark.parametrize(("base", "digit"), DIGITS)
def test_the_held_out_digit_does_not_leak(base, digit):
    splits = Run(base, digit, seed=digit).splits()
    sets = {name: {str(all_problems(base)[p]) for p in places} for name, places in splits.items()}
    assert [*map(len, sets.values())] == [10_000 if base == 10 else 5000, 1000, 2000]
    assert all(a.isdisjoint(b) for a, b in combinations(sets.values(), 2))
    for text in sets["train"] | sets["validation"]:
        assert str(digit) not in re.sub(r"(=\d)\d$", r"\1", text)
    assert all(digit not in totals(text.split("=")[0]) for text in sets["validation"])
    assert all(str(digit) in re.split(r"\D", text) for text in sets["test"])


@given(st.integers(0, 1024), st.integers(0, 1024), st.integers(0, 1000))
def test_examples_are_nested_and_replace_problems_and_are_never_tested(one, other, seed):
    few, many = (Run(examples=count, seed=seed).splits() for count in sorted([one, other]))
    shown = [set(split["train"]) & set(pools(10, 0)["held out"]) for split in (few, many)]
    assert [*map(len, shown)] == sorted([one, other]) and shown[0] <= shown[1]
    assert (few["train"] != many["train"]).sum() == abs(one - other)
    assert all((few[name] == many[name]).all() for name in ("validation", "test"))
    assert shown[1].isdisjoint(many["test"])


def test_conditions_share_their_batches_which_are_whole_epochs():
    plain, pretrained = (Run(pretraining=kind).batches(200, 50) for kind in ("none", "filtered"))
    assert (plain == pretrained).all() and sorted(plain.ravel()) == sorted(Run().splits()["train"])
    assert (plain != Run(seed=1).batches(200, 50)).any()


@pytest.mark.parametrize("group", [1, 4])
@pytest.mark.parametrize("examples", [1, 64, 1024])
def test_late_examples_are_each_shown_three_times_and_change_nothing_else(examples, group):
    plain, run = Run().batches(450, 32, 125, group), Run(examples=examples)
    order = run.batches(450, 32, 125, group)
    changed = order != plain
    shown, times = np.unique(order[changed], return_counts=True)
    assert not changed[:325].any() and set(times) == {3}
    assert set(shown) == set(run.splits()["train"][:examples])
    assert set(order.ravel()) == set(run.splits()["train"])


def test_grouped_problems_share_their_starts():
    def prefixes(group):
        texts = [str(all_problems(10)[i]) for i in Run().batches(200, 48, 70, group)[0]]
        return len({text[:end] for text in texts for end in range(1, len(text) + 1)})

    assert prefixes(4) < 0.8 * prefixes(1)


@given(st.text() | st.text(ARITHMETIC + "a.,th ²½٣"))
def test_filtered_text_has_no_arithmetic(text):
    assert re.fullmatch(r"[a-z .,'?!]*", filtered(text))
    assert "".join(SYMBOLS[token] for token in encode(unfiltered(text))) == unfiltered(text)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("In 1,905, 0 won", "in one thousand nine hundred five, zero won"),
        ("the 21st and 20th", "the twenty first and twentieth"),
        ("Naïve 3.05-fold", "naive three point zero five fold"),
        ("9" * 5000, " ".join(["nine"] * 5000)),
    ],
    ids=range(4),
)
def test_numbers_are_spelled_out(text, words):
    assert filtered(text) == words


def test_the_packaged_corpus_is_split_by_document():
    train, held_out = corpus.split(corpus.documents(None))
    assert (len(train), len(held_out)) == (225, 24) and set(train).isdisjoint(held_out)
    assert set(ARITHMETIC).isdisjoint(filtered(held_out[-1])) and "0" in held_out[-1]


def folder_of(name, **files):
    for file, data in files.items():
        (path := Path(name, file.replace("_", "."))).parent.mkdir(exist_ok=True)
        path.write_bytes(data)
    return name


def test_a_corpus_is_named_by_its_text_however_it_was_saved():
    plain = corpus.corpus_name(folder_of("plain", a_txt=TEXT.encode()))
    saved = [
        {"a_txt": codecs.BOM_UTF8 + TEXT.replace("\n", "\r\n").encode()},
        {"A_TXT": TEXT.encode("utf-16"), "_hidden_txt": b"\xff", "cover_png": b"\xff"},
        {"a_txt_gz": gzip.compress(TEXT.encode()), "copy_md": TEXT.encode(), "empty_txt": b""},
    ]
    assert {corpus.corpus_name(folder_of(f"f{n}", **f)) for n, f in enumerate(saved)} == {plain}
    assert corpus.corpus_name(folder_of("other", a_txt=f"{TEXT} More.".encode())) != plain
    for filtering, part in product((False, True), (0, 1)):
        assert ("3+4=7" in corpus.english(plain, "plain", filtering)[part]) != filtering
    with pytest.raises(BadInput, match="has changed"):
        corpus.english(plain, "other", True)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a_pdf": b"x"}, "no .txt"),
        ({"a_txt": b"Too short."}, "8 Latin letters"),
        ({"a_txt": "数学".encode() * 20_000}, "0 Latin letters"),
        ({"a_txt": b"caf\xe9"}, "not UTF-8"),
    ],
    ids=range(4),
)
def test_a_useless_folder_is_refused(dfst, files, cause):
    assert dfst("reproduce", "zero", "--data", folder_of("text", **files)).refused("text", cause)


def test_a_file_and_too_much_text_are_refused(dfst):
    with Path(folder_of("big", a_txt=b""), "a.txt").open("wb") as file:
        file.truncate(corpus.MAX_CHARACTERS + 1)
    assert dfst("reproduce", "zero", "--data", "big").refused("limit of 128 MB")
    assert dfst("reproduce", "zero", "--data", "big/a.txt").refused("not a folder")
