(** The addition expert halts with the sum, in every base; so does a table that passes the check. *)
Require Export Certificate.

Inductive state := Start | Mark | Pad | Fetch | Take | Add (v : nat) | Carry | Unmark | Clean | Halt.
Definition state_eq (q q' : state) : {q = q'} + {q <> q'}.
Proof. repeat decide equality. Defined.

Section Addition.
Variable base : nat.

(** The expert and its walk grammar, as in dfst_lib/tasks/addition.py. *)
Definition change n :=
  if n <? base then Some (Digit n, Down, Unmark) else Some (Digit (n - base), Left, Carry).
#[local] Hint Unfold change : rules.
Definition expert : agent state := fun q s =>
  match q, s with
  | Start, Digit _ => Some (s, Right, Start)
  | Start, Plus => Some (s, Left, Mark)
  | Mark, Digit _ => Some (s, Down, Mark)
  | Mark, Blank => Some (Plus, Up, Pad)
  | Pad, (Digit _ | Blank) => Some (Digit (amount s), Right, Fetch)
  | Fetch, (Digit _ | Plus) => Some (s, Right, Fetch)
  | Fetch, Blank => Some (s, Left, Take)
  | Take, Digit v => Some (Blank, Down, Add v)
  | Take, Plus => Some (Blank, Down, Clean)
  | Add _, Blank => Some (s, Left, q)
  | Add _, Plus => Some (s, Up, q)
  | Add v, Digit n => change (n + v)
  | Carry, (Digit _ | Blank) => change (amount s + 1)
  | Unmark, Blank => Some (s, Right, Unmark)
  | Unmark, Plus => Some (Blank, Left, Mark)
  | Clean, Blank => Some (s, Left, Clean)
  | Clean, Plus => Some (Blank, Up, Halt)
  | Halt, Digit _ => Some (s, Stay, Halt)
  | _, _ => None
  end.

Let d := Step (Below base).
Let b := Step (Just Blank).
Let o := Step (Just Plus).
Let FITS := d Down >> o Left >> b Up >> Either (d Right) (b Right).
Let OVERFLOWS :=
  Many (d Left) >> Either (d Down) (b Down) >> Many (b Right) >> o Left >> b Up >> d Right.
Let ROUND :=
  Many (d Right) >> b Left >> d Down >> b Left >> Many (b Left) >> o Up >>
  Either FITS OVERFLOWS >> Many (d Right) >> o Right.
Definition walk :=
  Many (d Right) >> o Left >> d Down >> b Up >> d Right >> o Right >> Many ROUND >>
  b Left >> o Down >> Many (b Left) >> o Up >> d Stay.

Hypothesis two_digits : 2 <= base.
Notation digits := (Forall (digit base)).
Notation worth := (worth base).

Section Walk.
Variable sum : nat.
Notation goes := (goes expert base sum).

(** A carry turns the highest digits into zeros, and stops on a smaller digit or the blank. *)
Lemma carry K B high : digits high -> forall x r,
  (forall zeros s rest, digits zeros -> digits rest -> digit base s \/ s = Blank ->
     amount s + 1 < base -> worth (zeros ++ Digit (amount s + 1) :: rest) = worth high + 1 ->
     goes K Carry (At (x - size zeros) [] Before (s :: rest) (rev zeros ++ r) B)) ->
  exists n, goes (repeat (d Left) n ++ K) Carry (At x [] Before high r B).
Proof.
  induction 1 as [|s high]; intros x r stop; name_digits.
  - exists 0. finish (stop [] Blank []); cbn; auto; lia.
  - destruct (Nat.lt_ge_cases (n + 1) base).
    + exists 0. finish (stop [] (Digit n) high); cbn; auto; lia.
    + destruct (IHForall (x - 1)%Z (Digit (n + 1 - base) :: r)) as [more carried].
      * intros zeros s rest ? ? ? ? total.
        finish (stop (Digit (n + 1 - base) :: zeros) s rest); trivial; [all_digits|].
        cbn. rewrite total. lia.
      * exists (S more). tidy. now step.
Qed.

(** Add [v] in the marked column, and move the marker one column left. *)
Lemma add_column K x v lowest high r : v < base -> digits (lowest :: high) ->
  (forall done next rest, digits (done :: next :: rest) ->
     worth (done :: next :: rest) = worth (lowest :: high) + v ->
     goes K Fetch (At (x - 1) [] After (next :: rest) (done :: r) [tape (x - 1) [Plus] []])) ->
  goes (Either FITS OVERFLOWS :: K) (Add v) (At x [] Before (lowest :: high) r [tape x [Plus] []]).
Proof.
  intros small all added. name_digits. destruct (Nat.lt_ge_cases (n + v) base).
  - apply go_first. unfold FITS. down [Plus] []. step. up high (Digit (n + v) :: r).
    destruct high as [|s high]; name_digits.
    + apply go_second. step. finish (added (Digit (n + v)) (Digit 0) []); [all_digits|cbn; lia].
    + apply go_first. step.
      finish (added (Digit (n + v)) (Digit n0) high); [all_digits|cbn; lia].
  - apply go_second. unfold OVERFLOWS. set (done := Digit (n + v - base)). open.
    edestruct carry with (high := high) as [more carried];
      [assumption| |rounds (S more); tidy; step; exact carried].
    intros zeros s rest ? ? kind ? total. set (top := Digit (amount s + 1)) in *.
    assert (all : digits (zeros ++ top :: rest)) by (unfold top; all_digits).
    destruct (zeros ++ top :: rest) as [|next higher] eqn:carry_over; [now destruct zeros|].
    assert (back : goes (Many (b Right) >> o Left >> b Up >> d Right :: K) Unmark
      (At (x - 2 - size zeros) [tape (x - 1) (next :: higher) (done :: r)] After
        [] (rev (blanks (S (length zeros))) ++ [Plus]) [])).
    { sweep (blanks (S (length zeros))) [Plus]. step. up (next :: higher) (done :: r).
      name_digits. step. finish (added done (Digit n0) higher); [unfold done; all_digits|].
      cbn in *. lia. }
    rewrite <- carry_over in back. open.
    destruct kind; [name_digits; apply go_first|subst s; apply go_second].
    all: cbn [amount] in *; eapply go_step; [cbn; trivial|find_rule|cbn [put tl]|].
    1, 3: apply (down_to [] (rev (blanks (length zeros)) ++ [Plus])); same_row.
    all: finish back.
Qed.

(** Between rounds the row holds a first number, [+], and what is left of the second number.
    The marker is under the first number's lowest digit that is not [done]. *)
Definition working x done high second :=
  At x [] After (Plus :: done ++ high) (rev second) [tape (x - 1 - size done) [Plus] []].

Lemma all_rounds K x second : digits second -> forall done next high,
  digits done -> digits (next :: high) ->
  worth done + base ^ length done * (worth (next :: high) + worth second) = sum ->
  (forall done next high, digits done -> digits (next :: high) ->
     worth (done ++ next :: high) = sum -> goes K Fetch (working x done (next :: high) [])) ->
  goes (repeat ROUND (length second) ++ K) Fetch (working x done (next :: high) second).
Proof.
  induction 1 as [|v second ? ? IH]; intros done next high ? ? total stop.
  - apply stop; trivial. rewrite worth_app. cbn in *. lia.
  - cbn [length]. tidy. unfold ROUND at 1. unfold working. name_digits.
    sweep (Digit n0 :: second) []. step.
    down (Blank :: blanks (S (length second + length done)) ++ [Plus]) []. step.
    sweep (blanks (S (length second + length done))) [Plus].
    up (Digit n :: high) (rev done ++ Plus :: rev second).
    see (At (x - 1 - size done) [] Before (Digit n :: high) (rev done ++ Plus :: rev second)
      [tape (x - 1 - size done) [Plus] []]).
    apply add_column; [trivial|all_digits|]. intros new next rest all added.
    inversion_clear all. sweep (done ++ [new]) (Plus :: rev second). step.
    finish (IH (done ++ [new]) next rest); trivial; [all_digits|].
    rewrite <- total, worth_app, count_app, Nat.pow_add_r. cbn in *. nia.
Qed.

Lemma whole_walk first second : numeral base first -> numeral base second ->
  worth first + worth second = sum ->
  goes [walk] Start (starting (rev first ++ [Plus] ++ rev second)).
Proof.
  intros [? ?] [? all_second] total. unfold walk, starting.
  assert (0 < length second) by now (destruct second; [|count]).
  destruct first as [|lowest high]; [easy|]. name_digits.
  sweep (Digit n :: high) (Plus :: rev second). step. down [] [].
  up (Digit n :: high) (Plus :: rev second). step. step. rounds (length second).
  finish (all_rounds _ (size high + 2) second all_second [] (Digit n) high);
    [all_digits|all_digits|cbn in *; lia|].
  intros done next rest ? ? result. unfold working. name_digits. step.
  down (blanks (S (length done)) ++ [Plus]) []. sweep (blanks (S (length done))) [Plus].
  up (Digit n0 :: rest) (rev done).
  see (At (size high + 1 - size done) [] Before (Digit n0 :: rest) (rev done) []).
  eapply (go_halt _ _ _ (done ++ Digit n0 :: rest) (size high + 1));
    [trivial|find_rule|same_row|split; [now destruct done|all_digits]|trivial].
Qed.
End Walk.

Lemma expert_walks x y : numeral base x -> numeral base y ->
  goes expert base (value base x + value base y) [walk] Start (starting (x ++ [Plus] ++ y)).
Proof.
  intros. rewrite <- (rev_involutive x), <- (rev_involutive y), 2 value_rev.
  apply whole_walk; auto using numeral_rev.
Qed.

Theorem expert_correct x y : numeral base x -> numeral base y ->
  exists steps final, run expert steps Start 0 0 (line 0 0 (x ++ [Plus] ++ y)) = Halted final /\
    holds_only base (value base x + value base y) final.
Proof. intros. now eapply succeeds_from_start, expert_succeeds, expert_walks. Qed.

Theorem table_correct table invariant : check state_eq expert table invariant walk Start = true ->
  forall x y, numeral base x -> numeral base y ->
  exists steps final, run_table table (x ++ [Plus] ++ y) steps = Halted final /\
    holds_only base (value base x + value base y) final.
Proof. intros passes **. now eapply check_sound, expert_walks; [exact passes|..]. Qed.
End Addition.
