"""A penalty that makes a linear DFST's state come to rest while it reads one symbol over and over.

Short traces leave room for parts of the state that count the length of such a run. They do no harm
on five digits, and spoil the scores on five hundred. The penalty needs no trace and no expert. It
does not suit an agent that must count along a run, as one that finds a parity does.

It acts only in a last phase, on a network that already fits its traces. Applied from the start, it
turns the loops that traces seldom show into chains that fade after a few steps.
"""

import torch
from torch import Tensor

REPEATS = 8


def unrest(A: Tensor) -> Tensor:
    """log(1 + ‖A⁹ − A⁸‖²): 0 if, after 8 reads of A's symbol, one more changes no state.

    The logarithm keeps the gradient small while A's powers are still huge.
    """
    power = torch.linalg.matrix_power(A, REPEATS)
    return (power @ A - power).square().sum().log1p()


def add_settling(matrix: Tensor, gradient: Tensor, weight: float) -> None:
    """Add the penalty's gradient for one symbol, whose `matrix` is laid out as in a `Stack`."""
    hidden = len(matrix)
    A = matrix[:, :hidden].clone().requires_grad_()
    (slope,) = torch.autograd.grad(unrest(A), A)
    gradient[:, :hidden].add_(slope.nan_to_num_(0, 0, 0), alpha=weight)
