"""Muon's step: the nearest orthogonal matrix, roughly, by matrix products alone."""

from torch import Tensor

#: Muon's Newton–Schulz iteration, and the coefficients of its odd polynomial.
ITERATIONS, LINEAR, CUBIC, QUINTIC = 5, 3.4445, -4.775, 2.0315


def _newton_schulz(x: Tensor) -> Tensor:
    for _ in range(ITERATIONS):
        gram = x @ x.mT
        x = x.baddbmm(gram.baddbmm(gram, gram, beta=CUBIC, alpha=QUINTIC), x, beta=LINEAR)
    return x


def _newton_schulz_factor(gram: Tensor) -> Tensor:
    """What `_newton_schulz` multiplies x by, from x xᵀ: cheaper for a wide x, in float32."""
    whole = None
    for left in reversed(range(ITERATIONS)):
        factor = gram.baddbmm(gram, gram, beta=CUBIC, alpha=QUINTIC)
        factor.diagonal(dim1=1, dim2=2).add_(LINEAR)
        whole = factor if whole is None else factor @ whole
        if left:
            gram = factor @ gram @ factor
    assert whole is not None
    return whole


def orthogonalised(matrices: Tensor) -> Tensor:
    """Each of `[count, rows, columns]` with its singular values brought near 1 (Newton–Schulz)."""
    tall = matrices.shape[1] > matrices.shape[2]
    x = matrices * (matrices.norm(dim=(1, 2), keepdim=True) + 1e-7).reciprocal()
    if x.is_cpu and max(x.shape[1:]) >= 2 * min(x.shape[1:]):
        return x @ _newton_schulz_factor(x.mT @ x) if tall else _newton_schulz_factor(x @ x.mT) @ x
    x = x.bfloat16() if x.is_cuda else x
    return (_newton_schulz(x.mT).mT if tall else _newton_schulz(x)).to(matrices.dtype)
