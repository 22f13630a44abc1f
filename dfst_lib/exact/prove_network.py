"""Decide, where we can, whether a softmax DFST's own weights do a task at every length."""

from typing import TypeGuard

from dfst_lib.errors import BadInput
from dfst_lib.exact import network_checker
from dfst_lib.exact.certificate import Certificate, grammar_of, make_network_certificate
from dfst_lib.exact.prove import Verdict, decide
from dfst_lib.exact.regions import Regions, find_regions
from dfst_lib.kernels.runners import runner_for
from dfst_lib.model.controller import Controller
from dfst_lib.model.dfst import DFST
from dfst_lib.model.softmax import SoftmaxDFST
from dfst_lib.tasks.base import Task


def is_provable(network: Controller) -> TypeGuard[SoftmaxDFST]:
    """Whether the method covers this network. A subclass might compute something else."""
    return type(network) is SoftmaxDFST


def weights_of(network: SoftmaxDFST) -> network_checker.Tensors:
    """The weights as the checker takes them, and as the kernel runs them: in float32."""
    return {name: t.float().numpy(force=True) for name, t in network.state_dict().items()}


def regions_close(network: Controller, task: Task) -> bool:
    """Whether the search for a proof would succeed."""
    return is_provable(network) and not find_regions(network, task.table, grammar_of(task)).blocks


def _require_provable(network: Controller, task: Task) -> SoftmaxDFST:
    if not is_provable(network):
        why = (
            "nothing pulls a linear state back, so its errors add up"
            if isinstance(network, DFST)
            else "the proof bounds only the step softmax(A h)"
        )
        raise BadInput(
            f"the weights of a {type(network).__name__} cannot be proved: {why}; train with "
            "--controller softmax, or run dfst crystallize and prove the table"
        )
    if set(task.table.symbols) - set(network.symbols):
        raise BadInput(
            f"{task.name} uses the symbols {task.table.symbols}, "
            f"but the network knows {network.symbols}"
        )
    limit = network_checker.MAX_WEIGHT / network_checker.GAIN
    if not all((abs(weights) <= limit).all() for weights in weights_of(network).values()):
        raise BadInput(f"the proof covers only finite weights of at most {limit:,.0f} in size")
    return network


def prove_network(controller: Controller, task: Task, seek_refutation: bool = True) -> Verdict:
    """Prove that the weights act as the expert, or see them fail, or say what stands in the way."""
    network = _require_provable(controller, task)

    def certify(found: Regions) -> Certificate:
        one, weights = network_checker.ONE, weights_of(network)
        regions = [
            [
                state,
                position,
                [[unit, int(floor[unit] * one)] for unit in floor.nonzero()[0].tolist()],
            ]
            for (state, position, _), floor in found.floors.items()
        ]
        digest = network_checker.weights_digest(network.symbols, weights)
        certificate = make_network_certificate(network.symbols, digest, task, regions)
        network_checker.check(certificate, weights)
        return certificate

    agent = runner_for(network).alone if seek_refutation else None
    return decide(
        "network", task, lambda grammar: find_regions(network, task.table, grammar), certify, agent
    )
