"""Damaged expressions and run folders end in a result or in one clear error."""

import json
import shutil
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dfst_lib
from dfst_lib import DFSTError

V1 = Path(__file__).parents[1] / "fixtures" / "v1"
pytestmark = pytest.mark.filterwarnings("ignore::dfst_lib.DFSTWarning")
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text("λ01+a:/.\0", max_size=4),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=4,
)
USES = {
    "run": [
        lambda folder: dfst_lib.solve("1+1", model=folder),
        lambda folder: dfst_lib.evaluate(folder, 2),
        lambda folder: str(dfst_lib.train(out=folder, resume=True, eval_digits=2, prove=False)),
    ],
    "run/exact": [
        lambda folder: dfst_lib.solve("1+1", model=folder),
        dfst_lib.check,
        dfst_lib.prove,
    ],
}


@given(st.text("0123456789+x*×-= .,_λ²٣\t\0", max_size=8), st.sampled_from([None, "sub10"]))
def test_an_expression_is_answered_rightly_or_refused(text, task):
    with suppress(DFSTError):
        answer = dfst_lib.solve(text, task=task)
        plain = "".join(text.split()).removesuffix("=").replace("×", "*").replace("x", "*")
        (sign,) = set(plain) & set("+-*")
        a, b = map(int, plain.split(sign))
        assert int(answer) == {"+": a + b, "-": a - b, "*": a * b}[sign]


@settings(max_examples=150)
@given(st.sampled_from([*USES]), st.data())
def test_a_run_folder_with_one_value_changed(tmp_path_factory, name, data):
    folder = Path(shutil.copytree(V1 / name, tmp_path_factory.mktemp("fuzz") / "run"))
    path = data.draw(st.sampled_from(sorted(folder.glob("*.json"))))
    whole = part = json.loads(path.read_text(encoding="utf-8"))
    key = data.draw(st.sampled_from([*part]))
    while isinstance(part[key], dict | list) and part[key] and data.draw(st.booleans()):
        part = part[key]
        key = data.draw(st.sampled_from([*part] if isinstance(part, dict) else range(len(part))))
    if data.draw(st.booleans()):
        part[key] = data.draw(JSON)
    else:
        del part[key]
    path.write_text(json.dumps(whole))
    for use in USES[name]:
        with suppress(DFSTError):
            assert use(folder)
