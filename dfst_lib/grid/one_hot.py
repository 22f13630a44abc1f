"""A table as a linear DFST's one-hot weights, and back again. This needs no torch."""

import numpy as np

from dfst_lib.grid.table import MOVES, AgentTable, Rule


def weights_of(table: AgentTable) -> dict[str, np.ndarray]:
    """The weights of a DFST that acts as `table` does. A missing rule is a column of zeros."""
    state, read = np.nonzero(table.array[..., 0] >= 0)
    write, move, after = table.array[state, read].T
    states, symbols = len(table.states), len(table.symbols)
    weights = {"h0": np.eye(1, states, dtype=np.float32)[0]}
    for name, rows, target in (
        ("A", states, after),
        ("B", symbols, write),
        ("C", len(MOVES), move),
    ):
        weights[name] = np.zeros((symbols, rows, states), np.float32)
        weights[name][read, target, state] = 1
    return weights


def table_in_weights(
    symbols: str, A: np.ndarray, B: np.ndarray, C: np.ndarray, h0: np.ndarray
) -> AgentTable | None:
    """The table that they spell out, or None. A missing rule is a column of zeros."""
    if not all(((weights == 0) | (weights == 1)).all() for weights in (A, B, C, h0)):
        return None
    defined, start = A.sum(1), int(h0.argmax())
    if h0.sum() != 1 or defined.max() > 1 or not defined[:, start].any():
        return None
    if not (np.array_equal(defined, B.sum(1)) and np.array_equal(defined, C.sum(1))):
        return None
    after, write, move = (weights.argmax(1).tolist() for weights in (A, B, C))
    rules = [
        Rule(str(q), symbols[x], symbols[write[x][q]], MOVES[move[x][q]], str(after[x][q]))
        for q, x in np.argwhere(defined.T).tolist()
    ]
    return AgentTable(sorted(rules, key=lambda rule: rule.state != str(start)), symbols)
