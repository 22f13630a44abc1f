"""Name a learned table's states after the expert's states that a proof pairs them with."""

from contextlib import suppress
from pathlib import Path
from typing import cast

from dfst_lib.errors import BadInput
from dfst_lib.exact import checker
from dfst_lib.exact.checker import Certificate
from dfst_lib.files import read_json
from dfst_lib.grid.table import AgentTable
from dfst_lib.storage.certificate_file import default_place


def paired_names(certificate: Certificate | None) -> dict[str, str]:
    """For each state that the proof reaches, the expert's states in its triples, joined by `|`."""
    if not certificate or "expert" not in certificate:
        return {}
    pairs = {(state, expert_state) for state, expert_state, _ in certificate["invariant"]}
    order = AgentTable(certificate["expert"]).states
    return {
        state: " | ".join(name for name in order if (state, name) in pairs) for state, _ in pairs
    }


def stored_names(table: AgentTable, source: Path) -> dict[str, str]:
    """The names from the certificate of a run folder or file, if it is valid and about `table`."""
    with suppress(BadInput, checker.Rejected):
        checker.check(certificate := cast(Certificate, read_json(default_place(source))))
        if AgentTable(certificate["table"]) == table:
            return paired_names(certificate)
    return {}
