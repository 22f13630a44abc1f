"""Give each state that a softmax DFST holds as a blend of units a unit of its own.

A unit that no state uses gets no gradient, so training alone never brings it back. A wide network
may then hold two states as two blends of the same units, and small errors in a blend do not die.
"""

import torch
from jaxtyping import Float
from torch import Tensor

from dfst_lib.model.softmax import SoftmaxDFST

UNUSED = 0.3  # a unit is free if its share never passes this
BLENDED = 0.85  # a state is a blend if no unit's share passes this
NEAR = 0.5  # the L1 distance within which two blends count as one
LEAD = 2.0  # of the new unit's logit over all the others together, at its own blend
MOST_BLENDS = 2000


@torch.no_grad()
def regrow(network: SoftmaxDFST, states: Float[Tensor, "step state"]) -> None:
    """Rewire unused units to stand for the blends among `states`, the commonest first.

    A new unit acts as its blend c does. Its logit is c's mean of the others' logits, plus a
    constant, so that where the next state was h, it leads by `LEAD` − KL(c ‖ h).
    """
    A, head = network.A.view(-1, network.hidden, network.hidden), network.head
    blends = states[states.amax(1) < BLENDED]
    blends = blends[:: len(blends) // MOST_BLENDS + 1]
    usage, units = states.amax(0).sort()
    for unit in units[usage < UNUSED].tolist():
        if not len(blends):
            break
        if unit == 0:  # the first state, which `states` lacks
            continue
        near = torch.cdist(blends, blends, p=1) < NEAR
        members = near[near.sum(1).argmax()]
        blend, blends = blends[members].mean(0), blends[~members]
        A[:, :, unit], head[:, unit] = A @ blend, blend @ head
        A[:, unit] = blend @ A + (torch.special.entr(blend).sum() + LEAD) / network.GAIN
