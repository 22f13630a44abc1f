"""Universality: any agent table is a DFST whose states are one-hot vectors, and back again."""

import torch

from dfst_lib.grid.one_hot import table_in_weights, weights_of
from dfst_lib.grid.table import AgentTable
from dfst_lib.model.controller import Controller, defining_class
from dfst_lib.model.dfst import DFST


def table_to_dfst(table: AgentTable) -> DFST:
    """A DFST that acts as `table` does. A missing rule is a column of zeros."""
    model = DFST(table.symbols, len(table.states))
    model.load_state_dict({name: torch.from_numpy(w) for name, w in weights_of(table).items()})
    return model


def dfst_to_table(model: Controller) -> AgentTable | None:
    """The table that a linear DFST's weights spell out, or None unless they are exactly one-hot."""
    if not isinstance(model, DFST) or defining_class(model) is not DFST:
        return None
    weights = (model.A, model.B, model.C, model.h0)
    return table_in_weights(model.symbols, *(w.detach().cpu().double().numpy() for w in weights))
