"""Universality: any agent table is a DFST whose states are one-hot vectors, and back again."""

import torch

from dfst_lib.grid.one_hot import table_in_weights
from dfst_lib.grid.table import AgentTable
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
    weights = (model.A, model.B, model.C, model.h0)
    return table_in_weights(model.symbols, *(w.detach().cpu().double().numpy() for w in weights))
