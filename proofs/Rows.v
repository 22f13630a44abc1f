(** Rows written as lists, and a tactic that decides when two of them are the same. *)
From Coq Require Export Lia.
Require Export Grid.

Notation size l := (Z.of_nat (length l)).
Notation blanks := (repeat Blank).

Definition row := Z -> symbol.
Definition empty : row := fun _ => Blank.
Notation "r == r'" := (forall j : Z, r j = r' j) (at level 70).

Definition over s t := match s with Blank => t | _ => s end.
Definition cell (x : Z) s : row := fun j => if (j =? x)%Z then s else Blank.
Fixpoint ahead (x : Z) r j :=
  match r with [] => Blank | s :: r => over (cell x s j) (ahead (x + 1) r j) end.
Fixpoint behind (x : Z) l j :=
  match l with [] => Blank | s :: l => over (behind (x - 1) l j) (cell (x - 1) s j) end.

(** [r] runs rightward from column [x], and [l] leftward from column [x - 1].
    So a number on the left has its lowest digit first, as numbers do in all that follows. *)
Definition tape x l r : row := fun j => over (behind x l j) (ahead x r j).

(* The standard library has renamed these three between versions. *)
Lemma count_app (l m : list symbol) : length (l ++ m) = length l + length m.
Proof. induction l; cbn; lia. Qed.
Lemma count_rev (l : list symbol) : length (rev l) = length l.
Proof. induction l; cbn; rewrite ?count_app; cbn; lia. Qed.
Lemma count_blanks n : length (blanks n) = n.
Proof. induction n; cbn; lia. Qed.
Ltac count :=
  repeat (cbn [length] in *; rewrite ?count_app, ?count_rev, ?count_blanks in * ); lia.

Lemma over_assoc s t u : over (over s t) u = over s (over t u).
Proof. now destruct s. Qed.
Lemma blank_over s : over Blank s = s.
Proof. reflexivity. Qed.
Lemma over_blank s : over s Blank = s.
Proof. now destruct s. Qed.
Lemma cell_blank x j : cell x Blank j = Blank.
Proof. unfold cell. now destruct (j =? x)%Z. Qed.
Lemma cell_here x s : cell x s x = s.
Proof. unfold cell. now rewrite Z.eqb_refl. Qed.
Lemma cell_elsewhere x s j : j <> x -> cell x s j = Blank.
Proof. unfold cell. now destruct (Z.eqb_spec j x). Qed.

Lemma ahead_outside r : forall x j, (j < x)%Z -> ahead x r j = Blank.
Proof. induction r; intros; cbn; [|rewrite cell_elsewhere, IHr by lia]; reflexivity. Qed.
Lemma behind_outside l : forall x j, (x <= j)%Z -> behind x l j = Blank.
Proof. induction l; intros; cbn; [|rewrite cell_elsewhere, IHl by lia]; reflexivity. Qed.

Lemma ahead_app m r j : forall x, ahead x (m ++ r) j = over (ahead x m j) (ahead (x + size m) r j).
Proof.
  induction m; intro; cbn [ahead app]; rewrite ?IHm, ?over_assoc, ?blank_over;
    [|do 2 f_equal]; f_equal; count.
Qed.
Lemma behind_app m l j :
  forall x, behind x (m ++ l) j = over (behind (x - size m) l j) (behind x m j).
Proof.
  induction m; intro; cbn [behind app]; rewrite ?IHm, ?over_assoc, ?over_blank;
    [|f_equal]; f_equal; count.
Qed.
Lemma ahead_rev m x j : ahead x (rev m) j = behind (x + size m) m j.
Proof.
  induction m; [reflexivity|]. cbn [rev]. rewrite ahead_app, IHm. cbn [ahead behind].
  rewrite over_blank. f_equal; f_equal; count.
Qed.
Lemma behind_blanks n j : forall x, behind x (blanks n) j = Blank.
Proof. induction n; intro; cbn; now rewrite ?IHn, ?cell_blank. Qed.

Lemma line_ahead y text i j :
  forall x, line y x text i j = if (i =? y)%Z then ahead x text j else Blank.
Proof.
  unfold line. destruct (i =? y)%Z; [cbn|reflexivity].
  induction text as [|s text IH]; intro x; cbn [ahead].
  - now destruct (x <=? j)%Z, (Z.to_nat (j - x)).
  - rewrite <- IH. unfold cell.
    destruct (Z.leb_spec x j), (Z.leb_spec (x + 1) j), (Z.eqb_spec j x); try lia; trivial.
    + now replace (Z.to_nat (j - x)) with (S (Z.to_nat (j - (x + 1)))) by lia.
    + replace (Z.to_nat (j - x)) with 0 by lia. now rewrite over_blank.
Qed.

(** Cut both rows into their pieces from left to right, drop the blanks, and compare columns. *)
Ltac same_row :=
  intro; cbn [hd]; unfold tape, empty;
  repeat (cbn [ahead behind]; rewrite ?ahead_app, ?behind_app, ?ahead_rev, ?behind_blanks);
  rewrite ?cell_blank, ?blank_over, ?over_blank, ?over_assoc;
  repeat apply (f_equal2 over); try reflexivity; f_equal; count.

(** The value of a number whose lowest digit is first. *)
Fixpoint worth base l := match l with [] => 0 | s :: l => amount s + base * worth base l end.

Lemma worth_app base l m : worth base (l ++ m) = worth base l + base ^ length l * worth base m.
Proof. induction l; cbn; rewrite ?IHl; lia. Qed.
Lemma value_rev base l : value base (rev l) = worth base l.
Proof. unfold value. induction l; cbn; rewrite ?fold_left_app, ?IHl; cbn; lia. Qed.
Lemma numeral_rev base l : numeral base l -> numeral base (rev l).
Proof.
  intros [some all]. split; [|now apply Forall_rev].
  destruct l; [easy|]. cbn. auto using app_cons_not_nil.
Qed.

(** Split what is known of lists of digits; show that a list holds only digits. *)
Ltac name_digits := repeat match goal with
  | H : Forall _ (_ :: _) |- _ => inversion_clear H
  | H : Forall _ (_ ++ _) |- _ => apply Forall_app in H; destruct H
  | H : digit _ ?s |- _ => is_var s; destruct s; try contradiction; cbn [digit] in H
  end.
Ltac all_digits :=
  repeat first [assumption | apply Forall_nil | apply Forall_cons | apply Forall_app; split];
  cbn [digit]; lia.
