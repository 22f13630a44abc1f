"""Let the search find sizes such as 9×9, which Sphinx would split into two numbers and drop."""

import re
from pathlib import Path
from typing import Any

from sphinx.search.en import SearchEnglish


class EnglishWithSizes(SearchEnglish):
    """Splits the pages here, and the query in the browser, by one rule. 9x9 means 9×9."""

    js_splitter_code = r"""
function splitQuery(query) {
  const text = query.replace(/(\d) ?[x×] ?(?=\d)/g, "$1×");
  return text.match(/\d+(?:×\d+)+|[\p{Letter}\p{Number}_]+/gu) ?? [];
}
"""

    def split(self, input: str) -> list[str]:
        return re.findall(r"\d+(?:×\d+)+|\w+", re.sub(r"(\d) ?[x×] ?(?=\d)", r"\1×", input))


def setup(app: Any) -> dict[str, bool]:
    app.add_search_language(EnglishWithSizes)
    app.config.html_search_scorer = str(Path(__file__).with_name("scorer.js"))
    return {"parallel_read_safe": True}
