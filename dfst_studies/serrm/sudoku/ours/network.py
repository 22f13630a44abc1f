"""The network, in plain torch. No weight depends on a digit, a cell or the size of the grid."""

import torch
from torch import Tensor, nn
from torch.nn.functional import rms_norm

from dfst_studies.serrm.sudoku.ours.candidates import CHANNELS, FLOOR, HIDDEN, KINDS, WIDTH


def group_sums(values: Tensor, groups: Tensor) -> Tensor:
    """For each row of `values`, the sum of all the rows in its group."""
    sums = values.new_zeros(int(groups.max()) + 1, *values.shape[1:])
    return sums.index_add(0, groups, values).index_select(0, groups)


class Deducer(nn.Module):
    """Keeps a `state[candidate, WIDTH]`, and passes messages within `groups[candidate, kind]`."""

    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Buffer(torch.randn(WIDTH))  #: every candidate's state at the start
        self.send = nn.Linear(WIDTH, KINDS * CHANNELS)
        self.think = nn.Linear(WIDTH + KINDS * CHANNELS, HIDDEN)
        self.change = nn.Linear(HIDDEN, WIDTH)
        self.digit_head = nn.Linear(WIDTH, 1)
        self.alarm_head = nn.Linear(WIDTH, 1)

    def chances(self, state: Tensor, groups: Tensor) -> Tensor:
        """`[candidate, 1]`: a softmax over each cell's candidates."""
        odds = self.digit_head(state).exp()
        return odds / group_sums(odds, groups[:, 0])

    def cycle(self, state: Tensor, groups: Tensor) -> Tensor:
        """The next state."""
        # Weighted by chances, a group's messages add up to about as much in a grid of any size.
        sent = self.chances(state, groups) * self.send(state).sigmoid()
        sent = sent.view(-1, CHANNELS)  # a row for each candidate and kind of group
        others = group_sums(sent, groups.flatten()) - sent
        heard = (FLOOR + others).log().view(len(state), -1)
        thought = self.think(torch.cat([state, heard], dim=1)).relu()
        return rms_norm(state + self.change(thought), [WIDTH])
