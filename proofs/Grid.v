(** The grid, a table, a run, and numerals: all that the theorems' statements use. *)
From Coq Require Export Bool List ZArith.
Export ListNotations.

Inductive symbol := Blank | Digit (n : nat) | Plus | Times | Other (code_point : N).
Inductive move := Up | Down | Left | Right | Stay.
Definition symbol_eq (s t : symbol) : {s = t} + {s <> t}.
Proof. repeat decide equality. Defined.

(** A grid has a symbol at every row [i] and column [j]. Rows count downward. *)
Definition grid := Z -> Z -> symbol.
Definition dy m : Z := match m with Up => -1 | Down => 1 | _ => 0 end.
Definition dx m : Z := match m with Left => -1 | Right => 1 | _ => 0 end.
Definition write (g : grid) (y x : Z) (s : symbol) : grid :=
  fun i j => if (i =? y)%Z && (j =? x)%Z then s else g i j.

(** The grid that is blank but for [text], which starts at row [y], column [x]. *)
Definition line (y x : Z) (text : list symbol) : grid :=
  fun i j => if (i =? y)%Z && (x <=? j)%Z then nth (Z.to_nat (j - x)) text Blank else Blank.

(** An agent takes its state and the symbol read to a symbol to write, a move and a next state.
    It halts on a step that stays and leaves its cell unchanged. *)
Definition agent (State : Type) := State -> symbol -> option (symbol * move * State).
Inductive outcome := Halted (g : grid) | NoRule (g : grid) | Running (g : grid).
Fixpoint run {State} (act : agent State) (steps : nat) (q : State) (y x : Z) (g : grid) :=
  match steps with
  | 0 => Running g
  | S steps =>
      match act q (g y x) with
      | None => NoRule g
      | Some (s, m, next) =>
          match m, symbol_eq s (g y x) with
          | Stay, left _ => Halted g
          | _, _ => run act steps next (y + dy m) (x + dx m) (write g y x s)
          end
      end
  end.

(** A table is a list of rules. It starts in state 0, on the input's first symbol. *)
Inductive rule := Rule (state : N) (read written : symbol) (m : move) (next : N).
Fixpoint lookup (table : list rule) : agent N := fun q s =>
  match table with
  | [] => None
  | Rule state read written m next :: rest =>
      if (state =? q)%N then if symbol_eq read s then Some (written, m, next) else lookup rest q s
      else lookup rest q s
  end.
Definition run_table table input steps := run (lookup table) steps 0%N 0 0 (line 0 0 input).

(** A numeral is one digit or more, the highest first. It may have leading zeros. *)
Definition digit base s := match s with Digit n => n < base | _ => False end.
Definition numeral base text := text <> [] /\ Forall (digit base) text.
Definition amount s := match s with Digit n => n | _ => 0 end.
Definition value base text := fold_left (fun n s => base * n + amount s) text 0.

(** The grid holds a numeral of [n], and nothing else. *)
Definition holds_only base n (g : grid) :=
  exists text y x, numeral base text /\ value base text = n /\ forall i j, g i j = line y x text i j.
