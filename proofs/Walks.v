(** Walk grammars, and the rules by which we follow an expert along one.

    [goes K q p] says both things that a certificate needs: from state [q] at place [p] the expert
    halts with the answer, and its walk is in the sequence of grammars [K]. *)
Require Export Rows.

(** * The grid as the head sees it *)

(** The head's row is [tape edge lhs rhs], and the head is just [Before] or [After] that edge.
    The other rows are listed outward. *)
Inductive side := Before | After.
Record place := At {
  edge : Z; above : list row; head : side; lhs : list symbol; rhs : list symbol; below : list row }.

Definition column p := match head p with Before => (edge p - 1)%Z | After => edge p end.
Definition own_row p := tape (edge p) (lhs p) (rhs p).
Definition under p := hd Blank (match head p with Before => lhs p | After => rhs p end).
Definition put s p :=
  match p with
  | At x A Before l r B => At x A Before (s :: tl l) r B
  | At x A After l r B => At x A After l (s :: tl r) B
  end.

Inductive moves : move -> place -> place -> Prop :=
  | right_over x A l s r B :
      moves Right (At x A After l (s :: r) B) (At (x + 1) A After (s :: l) r B)
  | right_across x A l r B : moves Right (At x A Before l r B) (At x A After l r B)
  | left_over x A l s r B :
      moves Left (At x A Before (s :: l) r B) (At (x - 1) A Before l (s :: r) B)
  | left_across x A l r B : moves Left (At x A After l r B) (At x A Before l r B)
  | up_to l' r' x A h l r B : hd empty A == tape x l' r' ->
      moves Up (At x A h l r B) (At x (tl A) h l' r' (tape x l r :: B))
  | down_to l' r' x A h l r B : hd empty B == tape x l' r' ->
      moves Down (At x A h l r B) (At x (tape x l r :: A) h l' r' (tl B)).

Definition alike (A B : list row) := forall n, nth n A empty == nth n B empty.
Definition same p p' :=
  column p = column p' /\ own_row p == own_row p' /\
  alike (above p) (above p') /\ alike (below p) (below p').

Lemma nth_tl (A : list row) n : nth n (tl A) empty = nth (S n) A empty.
Proof. now destruct A, n. Qed.
Lemma nth_hd (A : list row) : hd empty A = nth 0 A empty.
Proof. now destruct A. Qed.
Lemma alike_equal A B : A = B -> alike A B.
Proof. now intros ->. Qed.
Lemma alike_rows A B : hd empty A == hd empty B -> alike (tl A) (tl B) -> alike A B.
Proof. intros first rest [|n]; [now rewrite <- !nth_hd | now rewrite <- !nth_tl]. Qed.

(** Place [p] describes the grid [g], with the head at row [y], column [x]. *)
Definition shows p (y x : Z) (g : grid) :=
  x = column p /\ g y == own_row p /\
  (forall n i, i = (y - 1 - Z.of_nat n)%Z -> g i == nth n (above p) empty) /\
  (forall n i, i = (y + 1 + Z.of_nat n)%Z -> g i == nth n (below p) empty).

Lemma own_row_put s p j : own_row (put s p) j = if (j =? column p)%Z then s else own_row p j.
Proof.
  destruct p as [x A [] l r B]; unfold own_row, column, tape; cbn; [destruct l|destruct r]; cbn;
    match goal with |- context [(j =? ?c)%Z] => destruct (Z.eqb_spec j c) as [->|] end;
    rewrite ?cell_here, ?cell_elsewhere, ?over_blank by lia; try reflexivity;
    now rewrite ?behind_outside, ?ahead_outside, ?over_blank by lia.
Qed.

Lemma shows_under p y x g : shows p y x g -> g y x = under p.
Proof.
  intros (-> & -> & _). transitivity (own_row (put (under p) p) (column p)).
  - generalize (column p). destruct p as [x A [] l r B]; [destruct l|destruct r];
      unfold own_row; cbn; same_row.
  - now rewrite own_row_put, Z.eqb_refl.
Qed.

Lemma shows_put s p y x g : shows p y x g -> shows (put s p) y x (write g y x s).
Proof.
  intros (-> & own & up & down). unfold write. repeat split.
  - now destruct p as [? ? []].
  - intro. now rewrite own_row_put, Z.eqb_refl, own.
  - intros n i ? j. destruct (Z.eqb_spec i y); [lia|]. destruct p as [? ? []]; now apply up.
  - intros n i ? j. destruct (Z.eqb_spec i y); [lia|]. destruct p as [? ? []]; now apply down.
Qed.

Lemma shows_moves m p p' y x g : moves m p p' -> shows p y x g -> shows p' (y + dy m) (x + dx m) g.
Proof.
  unfold shows, own_row, column.
  destruct 1; cbn [edge above head lhs rhs below dx dy]; rewrite ?Z.add_0_r;
    intros (-> & own & up & down); repeat split; trivial; try lia.
  1, 2: intro j; rewrite own; revert j; same_row.
  - intro. rewrite <- H, nth_hd. apply up. lia.
  - intros. rewrite nth_tl. apply up. lia.
  - intros [|n] i ?; [replace i with y by lia; apply own | apply down; lia].
  - intro. rewrite <- H, nth_hd. apply down. lia.
  - intros [|n] i ?; [replace i with y by lia; apply own | apply up; lia].
  - intros. rewrite nth_tl. apply down. lia.
Qed.

Lemma shows_same p p' y x g : same p p' -> shows p y x g -> shows p' y x g.
Proof.
  intros (c & o & a & b) (-> & own & up & down).
  repeat split; intros; rewrite <- ?o, <- ?a, <- ?b; auto.
Qed.

Definition starting input := At 0 [] After [] input [].

Lemma shows_line x h l r y text start g :
  tape x l r == tape start [] text ->
  shows (At x [] h l r []) y (column (At x [] h l r [])) g <->
  forall i j, g i j = line y start text i j.
Proof.
  intro flat. split.
  - intros (_ & own & up & down) i j. rewrite line_ahead.
    destruct (Z.eqb_spec i y) as [->|]; [rewrite own; apply flat|].
    destruct (Z_lt_le_dec i y).
    + rewrite (up (Z.to_nat (y - 1 - i))) by lia. now destruct (Z.to_nat _).
    + rewrite (down (Z.to_nat (i - y - 1))) by lia. now destruct (Z.to_nat _).
  - intro all. repeat split; intros; rewrite all, line_ahead.
    1: rewrite Z.eqb_refl; symmetry; apply flat.
    all: destruct (Z.eqb_spec i y); [lia|now destruct n].
Qed.

(** * Grammars *)

Inductive class := Below (bound : nat) | Just (s : symbol).
Definition member c s := match c with Below bound => digit bound s | Just t => s = t end.

Inductive grammar :=
  | Step (c : class) (m : move)
  | Then (a b : grammar)
  | Either (a b : grammar)
  | Many (a : grammar)  (* once or more *)
  | Any (a : grammar).  (* any number of times *)
Infix ">>" := Then (at level 59, right associativity).

Section Following.
Context {State : Type} (expert : agent State) (base answer : nat).

Inductive goes : list grammar -> State -> place -> Prop :=
  | go_step c m K q p s next p' :
      member c (under p) -> expert q (under p) = Some (s, m, next) -> moves m (put s p) p' ->
      goes K next p' -> goes (Step c m :: K) q p
  | go_halt number start c q next x h l r : let p := At x [] h l r [] in
      member c (under p) -> expert q (under p) = Some (under p, Stay, next) ->
      tape x l r == tape start number [] -> numeral base number -> worth base number = answer ->
      goes [Step c Stay] q p
  | go_same p' K q p : same p p' -> goes K q p' -> goes K q p
  | go_then a b K q p : goes (a :: b :: K) q p -> goes (a >> b :: K) q p
  | go_first a b K q p : goes (a :: K) q p -> goes (Either a b :: K) q p
  | go_second a b K q p : goes (b :: K) q p -> goes (Either a b :: K) q p
  | go_many n a K q p : 0 < n -> goes (repeat a n ++ K) q p -> goes (Many a :: K) q p
  | go_any n a K q p : goes (repeat a n ++ K) q p -> goes (Any a :: K) q p.

Lemma sweep_right m r c K q A B :
  Forall (member c) m -> (forall s, member c s -> expert q s = Some (s, Right, q)) ->
  forall x l, goes K q (At (x + size m) A After (m ++ l) r B) ->
  goes (repeat (Step c Right) (length m) ++ K) q (At x A After l (rev m ++ r) B).
Proof.
  intros all keeps. apply Forall_rev in all. rewrite <- (count_rev m).
  pose proof (rev_involutive m) as back. revert all back. generalize (rev m). intros t all <-.
  induction all as [|s t]; intros x l rest.
  - now rewrite Z.add_0_r in rest.
  - eapply go_step; [eassumption|now apply keeps|constructor|apply IHall].
    cbn [rev] in rest. rewrite <- app_assoc in rest.
    now replace (x + 1 + size t)%Z with (x + size (s :: t))%Z by count.
Qed.

Lemma sweep_left m l c K q A B :
  Forall (member c) m -> (forall s, member c s -> expert q s = Some (s, Left, q)) ->
  forall x r, goes K q (At (x - size m) A Before l (rev m ++ r) B) ->
  goes (repeat (Step c Left) (length m) ++ K) q (At x A Before (m ++ l) r B).
Proof.
  intros all keeps. induction all as [|s t]; intros x r rest.
  - now rewrite Z.sub_0_r in rest.
  - eapply go_step; [eassumption|now apply keeps|constructor|apply IHall].
    cbn [rev] in rest. rewrite <- app_assoc in rest.
    now replace (x - 1 - size t)%Z with (x - size (s :: t))%Z by count.
Qed.

(** * What [goes] means for a run *)

Definition succeeds {T} (act : agent T) t p := forall y x g, shows p y x g ->
  exists steps final, run act steps t y x g = Halted final /\ holds_only base answer final.

Lemma succeeds_step {T} (act : agent T) t p s m next p' :
  act t (under p) = Some (s, m, next) -> moves m (put s p) p' ->
  succeeds act next p' -> succeeds act t p.
Proof.
  intros acts moved rest y x g shown.
  edestruct rest as [steps ends]; [eapply shows_moves, shows_put; eassumption|].
  exists (S steps). cbn. rewrite (shows_under _ _ _ _ shown), acts. now destruct moved.
Qed.

Lemma succeeds_halt {T} (act : agent T) number start t next x h l r : let p := At x [] h l r [] in
  act t (under p) = Some (under p, Stay, next) ->
  tape x l r == tape start number [] -> numeral base number -> worth base number = answer ->
  succeeds act t p.
Proof.
  intros p acts flat digits total y x' g shown. exists 1, g. split.
  - cbn. rewrite (shows_under _ _ _ _ shown), acts. now destruct (symbol_eq _ _).
  - exists (rev number), y, (start - size number)%Z. rewrite value_rev.
    split; [now apply numeral_rev|split; [assumption|]].
    apply (shows_line x h l r); [intro j; rewrite flat; revert j; same_row|].
    now rewrite (proj1 shown) in shown.
Qed.

Lemma succeeds_same {T} (act : agent T) t p p' : same p p' -> succeeds act t p' -> succeeds act t p.
Proof. unfold succeeds. eauto using shows_same. Qed.

Lemma succeeds_from_start {T} (act : agent T) t input : succeeds act t (starting input) ->
  exists steps final,
    run act steps t 0 0 (line 0 0 input) = Halted final /\ holds_only base answer final.
Proof. intro H. now apply H, (shows_line 0 After [] input 0 input 0). Qed.

Theorem expert_succeeds K q p : goes K q p -> succeeds expert q p.
Proof.
  induction 1; trivial;
    [eapply succeeds_step|eapply succeeds_halt|eapply succeeds_same]; eassumption.
Qed.
End Following.

(** * Tactics that take the expert's steps *)

Lemma all_blank n : Forall (member (Just Blank)) (blanks n).
Proof. induction n; now constructor. Qed.

Ltac open := repeat match goal with |- goes _ _ _ (_ >> _ :: _) _ _ => apply go_then end.
Ltac tidy := cbn [tl app repeat]; open.

Create HintDb rules.
(** Find the expert's rule, deciding each comparison in it from what is known. *)
Ltac find_rule :=
  cbn -[Nat.ltb Nat.div Nat.modulo]; autounfold with rules;
  repeat match goal with |- context [?a <? ?b] =>
    first [rewrite (proj2 (Nat.ltb_lt a b)) by lia | rewrite (proj2 (Nat.ltb_ge a b)) by lia] end;
  reflexivity.
Ltac step_by moving :=
  open; eapply go_step; [cbn; trivial; lia|find_rule|cbn [put tl]; moving|tidy].

(** One step sideways; one step up or down, onto a row that reads [l] leftward and [r] rightward. *)
Ltac step := step_by constructor.
Tactic Notation "up" uconstr(l) uconstr(r) := step_by ltac:(apply (up_to l r); same_row).
Tactic Notation "down" uconstr(l) uconstr(r) := step_by ltac:(apply (down_to l r); same_row).

(** Describe the present place as [p]; or as the one in the hypothesis [H], which ends the proof. *)
Ltac same_rows := first [
  apply alike_equal; solve [reflexivity | f_equal; count] |
  apply alike_rows; [same_row|cbn [tl]; same_rows]].
Ltac same_place :=
  match goal with |- same ?p ?p' =>
    let p := eval hnf in p in let p' := eval hnf in p' in change (same p p') end;
  unfold same, column, own_row; cbn [edge above head lhs rhs below];
  split; [count|split; [same_row|split; same_rows]].
Ltac see p := apply (go_same _ _ _ p); [same_place|].
Tactic Notation "finish" uconstr(H) := eapply go_same; [|eapply H]; [same_place|..].

(** Go [n] times round the loop that comes next. *)
Ltac rounds n := open; first [apply (go_any _ _ _ n) | apply (go_many _ _ _ n); [count|]].

(** Cross the symbols [m] unchanged, with [rest] beyond them. *)
Tactic Notation "cross" constr(m) uconstr(rest) :=
  lazymatch goal with
  | |- goes _ _ _ _ _ (At ?x ?A After ?l _ ?B) =>
      see (At x A After l (rev m ++ rest) B); apply (sweep_right _ _ _ m)
  | |- goes _ _ _ _ _ (At ?x ?A Before _ ?r ?B) =>
      see (At x A Before (m ++ rest) r B); apply (sweep_left _ _ _ m)
  end;
  [first [apply all_blank|change (member (Below ?n)) with (digit n); all_digits]|now intros [] ?|tidy].
Tactic Notation "sweep" constr(m) uconstr(rest) := rounds (length m); cross m rest.
