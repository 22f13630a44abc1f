"""A table of results as CSV."""

import json
from typing import TYPE_CHECKING, Any

from dfst_lib.grid.table_csv import as_text

if TYPE_CHECKING:
    from pandas import DataFrame


def as_csv(table: "DataFrame") -> str:
    """CSV in which no text can be taken for a spreadsheet's formula."""

    def safe(cell: Any) -> Any:
        cell = json.dumps(cell, ensure_ascii=False) if isinstance(cell, list) else cell
        return as_text(cell) if isinstance(cell, str) else cell

    cells = table.astype(object).map(safe).rename(columns=as_text)
    return cells.convert_dtypes().to_csv(index=False, lineterminator="\n")
