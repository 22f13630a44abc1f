"""Write a table and its certificate as a theorem for the Rocq proof assistant, and check it.

The files in `proofs/` show, once for all bases, that the expert is right, that its walk grammar
covers it, and that a table which passes the certificate's check is right too. This module adds the
table, the certificate, and the theorem about that table.
"""

import shutil
import subprocess
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from dfst_lib.errors import BadInput, DFSTError
from dfst_lib.exact.checker import Certificate
from dfst_lib.files import PathLike, write_atomic
from dfst_lib.grid.table import BLANK, AgentTable
from dfst_lib.tasks import Addition, Multiplication, Task
from dfst_lib.tasks.arithmetic import DIGITS, Arithmetic

PACKAGE = Path(__file__).parents[1]
#: A wheel has the folder inside the package, and a clone has it beside the package.
PROOFS = PACKAGE / "proofs" if (PACKAGE / "proofs").is_dir() else PACKAGE.parent / "proofs"
SHARED_FILES = "Grid.v", "Rows.v", "Walks.v", "Certificate.v"
#: For each task with a theorem: its module in `proofs/`, and the operation on natural numbers.
EXPERTS: dict[type[Task], tuple[str, str]] = {
    Addition: ("Addition", "+"),
    Multiplication: ("Multiplication", "*"),
}
COMPILERS = ["rocq", "compile"], ["coqc"]  # from Rocq 9 on, and before it
NO_ASSUMPTIONS = "Closed under the global context"  # what `Print Assumptions` then says
SYMBOLS = {BLANK: "Blank", "+": "Plus", "x": "Times"}
SYMBOLS |= {digit: f"(Digit {value})" for value, digit in enumerate(DIGITS)}
MOVES = {"U": "Up", "D": "Down", "L": "Left", "R": "Right", "S": "Stay"}

STATEMENT = """\
Theorem table_is_right : forall a b,
  numeral {base} a -> numeral {base} b ->
  exists steps final,
    run_table table (a ++ [{sign}] ++ b) steps = Halted final /\\
    holds_only {base} (value {base} a {operation} value {base} b) final."""

MAIN = """\
(** The theorem. Its statement uses only Grid.v and Table.v. To check it, give these files in turn
    to "rocq compile", which before Rocq 9 is "coqc":
    {files} *)
Require Import Grid Table.
Require {expert} Invariant.

{statement}
Proof.
  apply {expert}.table_correct with (invariant := Invariant.invariant).
  - repeat constructor.
  - vm_cast_no_check (eq_refl true). (* Qed runs the check. *)
Qed.

Print Assumptions table_is_right.
"""


@dataclass(frozen=True)
class Theorem:
    """A table's theorem, as Rocq source in a folder."""

    folder: str
    statement: str  #: in Rocq's language
    command: str  #: the shell command that checks it in the folder, with the installed compiler
    checked: bool  #: whether Rocq was there to accept it, which it did with no axioms

    def __str__(self) -> str:
        if self.checked:
            return f"Rocq checked this theorem, with no axioms, in {self.folder}:\n{self.statement}"
        return (
            f"The theorem in {self.folder} was not checked, as Rocq (Coq) is not installed. "
            "Install it (apt install coq, or see https://rocq-prover.org/install), "
            "then repeat this command, which finds `rocq` or the older `coqc`."
        )


def find_compiler() -> list[str] | None:
    """The command that compiles a file, if Rocq is installed under its old name or its new one."""
    return next((command for command in COMPILERS if shutil.which(command[0])), None)


def require_theorem(task: Task) -> Arithmetic:
    """The task, if `proofs/` covers it. A subclass may have another expert, so it is refused."""
    if isinstance(task, Arithmetic) and type(task) in EXPERTS:
        return task
    raise BadInput(
        f"there is no Rocq theorem for {task.name}, only for the built-in addition and "
        "multiplication, such as add10 and mult2; leave out --rocq to get a certificate"
    )


def symbol_term(symbol: str) -> str:
    return SYMBOLS.get(symbol, f"(Other {ord(symbol)})")


def table_term(table: AgentTable) -> str:
    """The table as a list of rules. Its states are numbered in order, so 0 is the start."""
    number = {state: index for index, state in enumerate(table.states)}
    rules = (
        f"Rule {number[state]} {symbol_term(read)} {symbol_term(write)} {MOVES[move]} {number[to]}"
        for state, read, write, move, to in table.rows
    )
    return "[\n  " + ";\n  ".join(rules) + "\n]"


def expert_state_term(name: str) -> str:
    """A state of an expert, as its file in `proofs/` spells it.

    >>> [expert_state_term(name) for name in ("row above?", "times f carry 2", "add 16", "hold x")]
    ['RowAbove', 'TimesCarry 15 2', 'Add 16', 'Hold Times']
    """
    words = name.removesuffix("?").split()
    if words[0] in ("hold", "put"):
        return f"{words[0].title()} {symbol_term(words[1])}"
    words = [str(DIGITS.index(word)) if len(word) == 1 else word for word in words]
    constructor = "".join(word.title() for word in words if word.isalpha())
    return " ".join([constructor, *filter(str.isdigit, words)])


def invariant_term(certificate: Certificate) -> str:
    """The certificate's triples, as a function from a position to its pairs of states."""
    number = {state: index for index, state in enumerate(AgentTable(certificate["table"]).states)}
    pairs = defaultdict(list)
    for state, expert_state, position in certificate["invariant"]:
        pairs[position].append(f"({number[state]}, {expert_state_term(expert_state)})")
    cases = "".join(f"  | {at} => [{'; '.join(pairs[at])}]\n" for at in sorted(pairs))
    return f"fun position => match position with\n{cases}  | _ => []\n  end%N"


def statement(task: Arithmetic) -> str:
    """The task's theorem, in Rocq's language."""
    _, operation = EXPERTS[type(task)]
    return STATEMENT.format(base=task.base, sign=SYMBOLS[task.operator], operation=operation)


def sources(certificate: Certificate, task: Arithmetic) -> dict[str, str]:
    """Each file's name and text, in the order in which they compile."""
    expert, _ = EXPERTS[type(task)]
    fixed = (*SHARED_FILES, f"{expert}.v")
    files = {name: (PROOFS / name).read_text(encoding="utf-8") for name in fixed}
    files["Table.v"] = (
        "(** Each rule is: state, symbol read, symbol written, move, next state. *)\n"
        "Require Import Grid.\n\n"
        f"Definition table := {table_term(AgentTable(certificate['table']))}.\n"
    )
    files["Invariant.v"] = (
        "(** The certificate. Rocq checks it, so it need not be read or trusted. *)\n"
        f"Require Import {expert}.\n\n"
        f"Definition invariant : N -> list (N * state) := {invariant_term(certificate)}.\n"
    )
    names = " ".join([*files, "Main.v"])
    return files | {"Main.v": MAIN.format(expert=expert, statement=statement(task), files=names)}


def _write(files: dict[str, str], folder: Path) -> None:
    """Write all the files, or none if one would replace something else."""
    if folder.exists() and not folder.is_dir():
        raise BadInput(f"{folder} is a file; name a folder for the theorem")
    for name, text in files.items():
        if (path := folder / name).exists() and path.read_bytes() != text.encode():
            raise BadInput(f"{path} already exists, with other contents; name another folder")
    for name, text in files.items():
        write_atomic(folder / name, text)


def compile_file(path: Path, compiler: list[str]) -> str:
    """Compile one file in its folder, and return what Rocq printed."""
    done = subprocess.run(
        [*compiler, path.name],
        cwd=path.parent,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode:
        reason = " ".join(done.stderr.split())[-300:] or f"exit status {done.returncode}"
        raise DFSTError(f"Rocq rejected {path}: {reason}")
    return done.stdout


def state_theorem(certificate: Certificate, task: Task, folder: PathLike) -> Theorem:
    """Write the theorem about a certificate's table into `folder`, and check it if Rocq is there.

    Raises:
        BadInput: If the task has no theorem, or the folder holds other files of the same names.
        DFSTError: If Rocq rejects a file, or finds that the theorem rests on an assumption.
    """
    task, folder = require_theorem(task), Path(folder)
    _write(files := sources(certificate, task), folder)
    if compiler := find_compiler():
        *_, assumptions = [compile_file(folder / name, compiler) for name in files]
        if assumptions.strip() != NO_ASSUMPTIONS:
            raise DFSTError(f"the theorem in {folder} rests on assumptions: {assumptions[:300]}")
    names, program = " ".join(files), " ".join(compiler or COMPILERS[0])
    command = f"for file in {names}; do {program} $file || break; done"
    return Theorem(str(folder), statement(task), command, checked=compiler is not None)
