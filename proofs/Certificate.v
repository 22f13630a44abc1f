(** The check of a certificate, and why a table that passes it does what the expert does. *)
Require Export Walks.

Definition move_eq (m n : move) : {m = n} + {m <> n}.
Proof. decide equality. Defined.

Definition members c := match c with Below n => map Digit (seq 0 n) | Just s => [s] end.
Lemma members_complete c s : member c s -> In s (members c).
Proof.
  destruct c; cbn; [|auto]. destruct s; try contradiction. cbn. intro. apply in_map, in_seq. lia.
Qed.

(** A grammar's positions are its steps, numbered from 1 in the order in which they are written. *)
Fixpoint positions a : N :=
  match a with
  | Step _ _ => 1
  | a >> b | Either a b => positions a + positions b
  | Many a | Any a => positions a
  end.
Fixpoint optional a :=
  match a with
  | Step _ _ => false
  | a >> b => optional a && optional b
  | Either a b => optional a || optional b
  | Many a => optional a
  | Any _ => true
  end.

Section Check.
Context {State : Type} (state_eq : forall q q' : State, {q = q'} + {q <> q'}).
Context (expert : agent State) (table : list rule).

(** The certificate's triples: for each position, the pairs of the table's state and the expert's
    that can follow its step. *)
Context (invariant : N -> list (N * State)).

Definition listed t q n := existsb (fun '(t', q') =>
  if (t' =? t)%N then if state_eq q' q then true else false else false) (invariant n).

(** If the expert reads [s] and moves by [m], the table acts alike, and reaches a listed triple. *)
Definition agrees m n t q s :=
  match expert q s with
  | None => true
  | Some (w, m', q') =>
      if move_eq m' m then
        match lookup table t s with
        | None => false
        | Some (w', m', t') =>
            if symbol_eq w' w then
              if move_eq m' m then if move_eq m Stay then true else listed t' q' n else false
            else false
        end
      else true
  end.

(** The two agree on each step that can begin [a], whose first position is [n]. *)
Fixpoint begins a (n : N) t q :=
  match a with
  | Step c m => forallb (agrees m n t q) (members c)
  | a >> b => begins a n t q && if optional a then begins b (n + positions a) t q else true
  | Either a b => begins a n t q && begins b (n + positions a) t q
  | Many a | Any a => begins a n t q
  end.

(** [after] says that the two agree on each step that can follow [a]. *)
Definition ready a n (after : N -> State -> bool) t q :=
  begins a n t q && if optional a then after t q else true.

(** From each triple at a position of [a], the two agree on every step that can come next. *)
Fixpoint closed a (n : N) (after : N -> State -> bool) :=
  match a with
  | Step _ _ => forallb (fun '(t, q) => after t q) (invariant n)
  | a >> b => closed a n (ready b (n + positions a) after) && closed b (n + positions a) after
  | Either a b => closed a n after && closed b (n + positions a) after
  | Many a | Any a => closed a n (ready (Any a) n after)
  end.

Definition check walk start :=
  closed walk 1 (fun _ _ => true) && ready walk 1 (fun _ _ => true) 0%N start.

(** The check covers every walk in [K] from these two states. *)
Fixpoint safe K t q :=
  match K with
  | [] => True
  | a :: K => exists n after, closed a n after = true /\ ready a n after t q = true /\
      forall t q, after t q = true -> safe K t q
  end.

Lemma safe_step c m K t q s w q' :
  safe (Step c m :: K) t q -> member c s -> expert q s = Some (w, m, q') ->
  exists t', lookup table t s = Some (w, m, t') /\ (m <> Stay -> safe K t' q').
Proof.
  intros (n & after & all & first & rest) read acts. unfold ready in first. cbn in all, first.
  rewrite andb_true_r, forallb_forall in first. specialize (first s (members_complete _ _ read)).
  unfold agrees in first. rewrite acts in first. destruct (move_eq m m); [|easy].
  destruct (lookup table t s) as [[[w' m'] t']|]; [|easy].
  destruct (symbol_eq w' w) as [->|]; [|easy]. destruct (move_eq m' m) as [->|]; [|easy].
  exists t'. split; [reflexivity|intro]. destruct (move_eq m Stay); [easy|].
  apply existsb_exists in first. destruct first as ([t1 q1] & inside & equal).
  rewrite forallb_forall in all. specialize (all _ inside). cbn in all.
  destruct (N.eqb_spec t1 t'), (state_eq q1 q'); try easy. subst. auto.
Qed.

Ltac booleans := unfold ready in *; cbn [begins optional closed] in *;
  repeat destruct (optional _); cbn [andb orb] in *; rewrite ?andb_true_iff in *; tauto.

Lemma safe_repeat a K n after :
  closed (Any a) n after = true -> (forall t q, after t q = true -> safe K t q) ->
  forall times t q, ready (Any a) n after t q = true -> safe (repeat a times ++ K) t q.
Proof.
  intros all rest. induction times; intros t q first.
  - apply rest. booleans.
  - exists n, (ready (Any a) n after). repeat split; trivial. booleans.
Qed.

Lemma table_succeeds base answer K q p :
  goes expert base answer K q p -> forall t, safe K t q -> succeeds base answer (lookup table) t p.
Proof.
  induction 1 as [c m K q p s next p' read acts moved _ IH | | | | | | times | times];
    intros t covered.
  - destruct (safe_step _ _ _ _ _ _ _ _ covered read acts) as (t' & follows & rest).
    eapply succeeds_step, IH, rest; eauto. now destruct moved.
  - edestruct safe_step as (t' & follows & _); eauto. eapply succeeds_halt; eassumption.
  - eapply succeeds_same; eauto.
  - destruct covered as (n & after & all & first & rest). apply IHgoes.
    apply andb_true_iff in all. exists n, (ready b (n + positions a) after).
    repeat split; [tauto|booleans|]. intros. exists (n + positions a)%N, after. tauto.
  - destruct covered as (n & after & all & first & rest). apply IHgoes.
    exists n, after. repeat split; trivial; booleans.
  - destruct covered as (n & after & all & first & rest). apply IHgoes.
    exists (n + positions a)%N, after. repeat split; trivial; booleans.
  - destruct covered as (n & after & all & first & rest). apply IHgoes.
    destruct times; [lia|]. exists n, (ready (Any a) n after).
    repeat split; [trivial|booleans|now apply safe_repeat].
  - destruct covered as (n & after & all & first & rest). eapply IHgoes, safe_repeat; eassumption.
Qed.

Theorem check_sound walk start base answer input :
  check walk start = true -> goes expert base answer [walk] start (starting input) ->
  exists steps final, run_table table input steps = Halted final /\ holds_only base answer final.
Proof.
  intros passes walks. apply andb_true_iff in passes.
  eapply succeeds_from_start, table_succeeds; [eassumption|].
  exists 1%N, (fun _ _ => true). cbn [safe]. tauto.
Qed.
End Check.
