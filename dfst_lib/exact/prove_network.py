"""Decide, where we can, whether a softmax DFST's own weights do a task at every length."""

from functools import partial
from typing import TypeGuard

import numpy as np

from dfst_lib.errors import BadInput
from dfst_lib.exact.certificate import grammar_of, new_certificate
from dfst_lib.exact.checker import Certificate
from dfst_lib.exact.network_checker import ONE, Tensors, check, weights_digest
from dfst_lib.exact.prove import decide
from dfst_lib.exact.regions import Floor, Node, find_regions
from dfst_lib.exact.verdict import Verdict
from dfst_lib.kernels.runners import runner_for
from dfst_lib.model.controller import Controller
from dfst_lib.model.softmax import SoftmaxDFST
from dfst_lib.tasks.base import Task


def is_provable(network: Controller) -> TypeGuard[SoftmaxDFST]:
    """Whether the method covers this network. A subclass might compute something else."""
    return type(network) is SoftmaxDFST


def weights_of(network: SoftmaxDFST) -> Tensors:
    """The weights as the checker takes them, and as the kernel runs them: in float32."""
    return {name: t.float().numpy(force=True) for name, t in network.state_dict().items()}


def regions_close(network: Controller, task: Task) -> bool:
    """Whether the search for a proof would succeed."""
    return is_provable(network) and not find_regions(network, task.table, grammar_of(task)).blocks


def prove_network(network: Controller, task: Task) -> Verdict:
    """Prove that the weights act as the expert, or see them fail, or say what stands in the way."""
    if not is_provable(network):
        raise BadInput(
            f"the weights of a {type(network).__name__} cannot be proved: the proof covers only "
            "the step softmax(A h), which does not drift as a linear state does; train with "
            "--controller softmax, or run dfst crystallize and prove the table"
        )
    symbols, weights = network.symbols, weights_of(network)
    if set(task.table.symbols) - set(symbols):
        raise BadInput(
            f"{task.name} uses the symbols {task.table.symbols}, but the network knows {symbols}"
        )
    if not all(np.isfinite(tensor).all() for tensor in weights.values()):
        raise BadInput("the proof covers only finite weights")

    def certify(floors: dict[Node, Floor]) -> Certificate:
        certificate = new_certificate(task, 2, weights=weights_digest(symbols, weights))
        certificate |= {"symbols": symbols, "regions": []}
        for (state, position, _), floor in floors.items():
            shares = [[unit, int(floor[unit] * ONE)] for unit in floor.nonzero()[0].tolist()]
            certificate["regions"].append([state, position, shares])
        check(certificate, weights)
        return certificate

    start = runner_for(network).alone
    return decide("weights", task, partial(find_regions, network), certify, start)
