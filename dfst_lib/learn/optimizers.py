"""Adam and SOAP on stacked weights, each as a compiled step and as plain torch for any device."""

import math

import numpy as np
import torch
from torch import Tensor

from dfst_lib.grid.table import MOVES
from dfst_lib.kernels import optimizer_steps as kernels
from dfst_lib.kernels.fused import squared_norm
from dfst_lib.learn.config import LinearConfig


class Adam:
    """The paper's optimiser. A step may overwrite the gradient."""

    beta2, epsilon = 0.999, 1e-8

    def __init__(
        self, weights: list[Tensor], gradient: list[Tensor], config: LinearConfig, compiled: bool
    ) -> None:
        """`weights` and `gradient` are each the (matrices, h0) of a `Stack`."""
        self.weights, self.gradient = weights, gradient
        self.config, self.compiled = config, compiled
        #: all that a checkpoint must hold, changed in place only
        self.state = {"matrices": weights[0], "h0": weights[1]}
        self.moments = [
            [self._keep(f"{name}_{moment}", torch.zeros_like(w)) for moment in ("mean", "square")]
            for name, w in list(self.state.items())
        ]
        self.numbers = np.zeros(5, dtype=np.float32)
        if compiled:
            self.arrays = [
                [tensor.numpy() for tensor in (w, g, *moments)]
                for w, g, moments in zip(weights, gradient, self.moments, strict=True)
            ]

    def _keep(self, name: str, tensor: Tensor) -> Tensor:
        self.state[name] = tensor.to(self.weights[0].device)
        return self.state[name]

    def _set_numbers(self, step: int, rate: float, scale: float) -> None:
        """Fold Adam's two bias corrections into the step size and epsilon."""
        beta1, beta2 = self.config.momentum, self.beta2
        root = math.sqrt(1 - beta2 ** (step + 1))
        step_size = rate * root / (1 - beta1 ** (step + 1))
        self.numbers[:] = scale, beta1, beta2, step_size, self.epsilon * root

    def _direction(self, gradient: Tensor, mean: Tensor, square: Tensor) -> Tensor:
        scale, beta1, beta2, step_size, epsilon = self.numbers.tolist()
        mean.lerp_(scale * gradient, 1 - beta1)
        square.lerp_((scale * gradient).square(), 1 - beta2)
        return step_size * mean / (square.sqrt() + epsilon)

    def _clipping(self) -> float:
        """The factor that limits the gradient's norm; on the torch path it is applied here."""
        if self.compiled:
            norm = math.sqrt(sum(squared_norm(arrays[1]) for arrays in self.arrays))
            return min(self.config.clip / (norm + 1e-6), 1.0)
        total = torch.stack([part.norm() for part in self.gradient]).norm()
        torch._foreach_mul_(self.gradient, (self.config.clip / (total + 1e-6)).clamp(max=1))
        return 1.0

    def step(self, step: int, rate: float) -> None:
        """Take update number `step`, counted from 0."""
        self._set_numbers(step, rate, self._clipping() if self.config.clip else 1.0)
        for part in range(2):
            if self.compiled:
                kernels.adam_step(*self.arrays[part], self.numbers)
            else:
                direction = self._direction(self.gradient[part], *self.moments[part])
                self.weights[part].sub_(direction)


class Soap(Adam):
    """Adam in the eigenbases of each symbol's gradient covariances (Vyas et al., 2024).

    Hidden states are far from orthogonal early on, and some are met a thousand times more often
    than others. The rotation gives every direction a step size of its own. `h0` is not trained:
    a change of basis turns it into any other vector.
    """

    beta2, epsilon = 0.99, 1e-12
    CLIP = 3.0  # times the running norm of the gradient
    SAMPLES = 10  # gradients that enter the covariances between two changes of basis
    MEMORY = 0.7  # the covariances' share that outlasts a change of basis

    def __init__(
        self, weights: list[Tensor], gradient: list[Tensor], config: LinearConfig, compiled: bool
    ) -> None:
        super().__init__(weights, gradient, config, compiled)
        symbols, hidden, width = weights[0].shape
        self.outputs = outputs = hidden + symbols + len(MOVES)
        self.left = self._keep("left", torch.eye(hidden).repeat(symbols, 1, 1))
        self.right, self.right_transposed = (
            self._keep(name, torch.eye(outputs, width).repeat(symbols, 1, 1))
            for name in ("right", "right_transposed")
        )
        self.covariances = [
            self._keep(f"{side}_covariance", torch.zeros(symbols, size, size))
            for side, size in (("left", hidden), ("right", outputs))
        ]
        self.norm = self._keep("norm", torch.zeros(1, dtype=torch.float64))
        if compiled:
            self._norm = self.norm.numpy()
            bases = self.left, self.right, self.right_transposed, torch.zeros(hidden, width)
            ramps = np.outer([1, width, hidden], np.arange(outputs)).astype(np.int64)
            self.arguments = *self.arrays[0], *(b.numpy() for b in bases), ramps, self.numbers

    def _clip_in_torch(self) -> Tensor:
        """Clip the gradient in place, and return the running norm. No value leaves the device."""
        norm = self.gradient[0].norm().double()
        usable = (norm > 0) & norm.isfinite()
        running = self.norm.where(self.norm > 0, norm.where(usable, 1))
        scale = (self.CLIP * running / norm).clamp(max=1).where(usable, 0)
        self.gradient[0].nan_to_num_(0, 0, 0).mul_(scale.float())
        self.norm.copy_((0.95 * running + 0.05 * scale * norm).where(usable, self.norm))
        return running.float()

    def step(self, step: int, rate: float) -> None:
        gradient, scale = self.gradient[0], 1.0
        if self.compiled:
            norm = math.sqrt(squared_norm(self.arrays[0][1]))
            if not 0 < norm < math.inf:
                return
            before = float(self._norm[0]) or norm
            scale = min(1.0, self.CLIP * before / norm)
            self._norm[0] = 0.95 * before + 0.05 * scale * norm
        running = before if self.compiled else self._clip_in_torch()

        # The bases move fast at first, and ever more slowly.
        refresh = self.config.refresh
        period = refresh if refresh and step >= 20 * refresh else self.SAMPLES
        if step % max(period // self.SAMPLES, 1) == 0:
            unit = gradient[:, :, : self.outputs] * (scale / running)
            self.covariances[0].baddbmm_(unit, unit.mT)
            self.covariances[1].baddbmm_(unit.mT, unit)
        if step % period == 0:
            self._change_bases()

        self._set_numbers(step, rate, scale)
        if self.compiled:
            kernels.soap_step(*self.arguments)
        else:
            rotated = self.left.mT @ gradient[:, :, : self.outputs] @ self.right
            direction = self._direction(rotated, *self.moments[0])[:, :, : self.outputs]
            self.weights[0].sub_(self.left @ direction @ self.right_transposed)

    def _change_bases(self) -> None:
        """Move to the covariances' eigenvectors, and carry Adam's moments along."""
        left, right = (torch.linalg.eigh(c.double())[1].float() for c in self.covariances)
        mean, square, old_right = (t[:, :, : self.outputs] for t in (*self.moments[0], self.right))
        turn_left, turn_right = left.mT @ self.left, old_right.mT @ right
        mean.copy_(turn_left @ mean @ turn_right)
        square.copy_(turn_left.square() @ square @ turn_right.square())
        self.left.copy_(left)
        old_right.copy_(right)
        self.right_transposed[:, :, : self.outputs] = right.mT
        for covariance in self.covariances:
            covariance.mul_(self.MEMORY)


OPTIMIZERS = {"adam": Adam, "soap": Soap}
