"""Universality: any agent table is a DFST whose states are one-hot vectors, and back again."""

import torch

from dfst_lib.grid.table import MOVES, AgentTable, Rule
from dfst_lib.model.controller import Controller, defining_class
from dfst_lib.model.dfst import DFST


def table_to_dfst(table: AgentTable) -> DFST:
    """A DFST that acts as `table` does. A missing rule is a column of zeros."""
    model = DFST(table.symbols, len(table.states))
    rules = torch.from_numpy(table.array).long()
    state, read = torch.nonzero(rules[..., 0] >= 0, as_tuple=True)
    write, move, next_state = rules[state, read].T
    with torch.no_grad():
        for matrix, target in ((model.A, next_state), (model.B, write), (model.C, move)):
            matrix.zero_()
            matrix[read, target, state] = 1
        model.h0.zero_()
        model.h0[0] = 1
    return model


def dfst_to_table(model: Controller) -> AgentTable | None:
    """The table that a linear DFST's weights spell out, or None unless they are exactly one-hot."""
    if not isinstance(model, DFST) or defining_class(model) is not DFST:
        return None
    A, B, C, h0 = (weights.detach().cpu() for weights in (model.A, model.B, model.C, model.h0))
    if not all(((weights == 0) | (weights == 1)).all() for weights in (A, B, C, h0)):
        return None
    defined, start = A.sum(1), int(h0.argmax())
    if h0.sum() != 1 or defined.max() > 1 or not defined[:, start].any():
        return None
    if not (torch.equal(defined, B.sum(1)) and torch.equal(defined, C.sum(1))):
        return None
    after, write, move = (weights.argmax(1).tolist() for weights in (A, B, C))
    symbols = model.symbols
    rules = [
        Rule(str(q), symbols[x], symbols[write[x][q]], MOVES[move[x][q]], str(after[x][q]))
        for q, x in defined.T.nonzero().tolist()
    ]
    return AgentTable(sorted(rules, key=lambda rule: rule.state != str(start)), symbols)
