"""The network, in plain torch. No weight depends on a digit, a cell or the size of the grid."""

import torch
from torch import Tensor, nn
from torch.nn.functional import rms_norm

from dfst_studies.serrm.sudoku.ours.candidates import CHANNELS, FLOOR, HIDDEN, KINDS, WIDTH


def sum_of_others(sent: Tensor, groups: Tensor) -> Tensor:
    """For each row of `sent`, the sum of the other rows that are in the same group."""
    totals = sent.new_zeros(int(groups.max()) + 1, sent.shape[1]).index_add(0, groups, sent)
    return totals.index_select(0, groups) - sent


class Deducer(nn.Module):
    """Keeps `WIDTH` numbers for each candidate, and passes messages within their groups."""

    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Buffer(torch.randn(WIDTH))  #: every candidate's state at the start
        self.send = nn.Linear(WIDTH, KINDS * CHANNELS)
        self.think = nn.Linear(WIDTH + KINDS * CHANNELS, HIDDEN)
        self.change = nn.Linear(HIDDEN, WIDTH)
        self.heads = nn.Linear(WIDTH, 2)

    def cycle(self, state: Tensor, groups: Tensor) -> Tensor:
        """The next `state[candidate, width]`, given `groups[candidate, kind]`."""
        sent = self.send(state).sigmoid().view(groups.numel(), -1)
        heard = (FLOOR + sum_of_others(sent, groups.flatten())).log().view(len(state), -1)
        thought = self.think(torch.cat([state, heard], dim=1)).relu()
        return rms_norm(state + self.change(thought), state.shape[1:])
