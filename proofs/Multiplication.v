(** The multiplication expert halts with the product, in every base; so does a table that passes
    the check. *)
Require Export Certificate.

Inductive state :=
  | Copy | DropLast | More | Pick | Hold (s : symbol) | Put (s : symbol)
  | Take | Erase (v : nat) | TimesCarry (v carry : nat) | RowEnd | RowAbove | Fetch | TopRow
  | Sum | RowBelow | LowerEnd | UpperEnd | Lift (carry : nat) | Add (v : nat) | Next (carry : nat)
  | Halt.
Definition state_eq (q q' : state) : {q = q'} + {q <> q'}.
Proof. repeat decide equality. Defined.

Section Multiplication.
Variable base : nat.

(** The expert and its walk grammar, as in dfst_lib/tasks/multiplication.py. *)
Definition expert : agent state := fun q s =>
  match q, s with
  | Copy, (Digit _ | Times) => Some (s, Right, Copy)
  | Copy, Blank => Some (s, Left, DropLast)
  | DropLast, Digit _ => Some (s, Left, More)
  | More, Times => Some (s, Right, Take)
  | Pick, Blank => Some (s, Down, Copy)
  | More, Digit _ | Pick, (Digit _ | Times) => Some (s, Down, Hold s)
  | Hold held, _ => Some (s, Left, Put held)
  | Put held, Blank => Some (held, Up, Pick)

  | Take, Digit v => Some (Blank, Left, Erase v)
  | Erase _, Digit _ => Some (Blank, Left, q)
  | Erase v, Times => Some (Blank, Left, TimesCarry v 0)
  | TimesCarry _ c, Blank => Some (Digit c, Right, RowEnd)
  | TimesCarry v c, Digit n =>
      Some (Digit ((v * n + c) mod base), Left, TimesCarry v ((v * n + c) / base))
  | RowEnd, Digit _ => Some (s, Right, RowEnd)
  | RowEnd, Blank => Some (s, Up, RowAbove)
  | RowAbove, Digit _ | Fetch, (Digit _ | Times) => Some (s, Right, Fetch)
  | RowAbove, Blank => Some (s, Down, TopRow)
  | Fetch, Blank => Some (s, Left, Take)
  | TopRow, Blank | Sum, Digit _ => Some (s, Left, Sum)

  | Sum, Blank => Some (s, Down, RowBelow)
  | (RowBelow | LowerEnd), Digit _ => Some (s, Right, LowerEnd)
  | RowBelow, Blank => Some (s, Up, Halt)
  | LowerEnd, Blank => Some (s, Up, UpperEnd)
  | UpperEnd, Digit _ => Some (s, Right, UpperEnd)
  | UpperEnd, Blank => Some (s, Left, Lift 0)
  | Lift 0, Blank => Some (s, Down, Sum)
  | Lift c, (Digit _ | Blank) => Some (Blank, Down, Add (c + amount s))
  | Add v, Blank => Some (Digit v, Up, Next 0)
  | Add v, Digit n => Some (Digit ((v + n) mod base), Up, Next ((v + n) / base))
  | Next c, Blank => Some (s, Left, Lift c)
  | Halt, Blank => Some (s, Stay, Halt)
  | _, _ => None
  end.

Let d := Step (Below base).
Let l := Step (Below (base - 1)).
Let b := Step (Just Blank).
Let o := Step (Just Times).
Let MOVE upper lower := Step upper Down >> Step lower Left >> b Up.
Let SHIFT := Any (MOVE (Below base) (Below base)).
Let COPY :=
  Many (d Right) >> o Right >> d Right >> Many (d Right) >> b Left >> d Left >>
  MOVE (Below base) (Just Blank) >> SHIFT >>
  MOVE (Just Times) (Below base) >> MOVE (Below base) (Just Times) >> SHIFT >> b Down.
Let PART := o Left >> Many (d Left) >> b Right >> Many (d Right) >> b Up.
Let LATER_PART :=
  d Right >> o Right >> d Right >> Many (d Right) >> b Left >> d Left >> Many (d Left) >> PART.
Let ONTO_BLANK := d Down >> b Up >> b Left.
Let ONTO_DIGIT := d Down >> d Up >> b Left.
Let SUM :=
  l Right >> Many (d Right) >> b Up >> Many (d Right) >> b Left >>
  Many ONTO_BLANK >> Many ONTO_DIGIT >>
  Either (b Down >> l Left) (b Down >> l Up >> b Left >> b Down) >> b Down.
Definition walk :=
  Any COPY >>
  Many (d Right) >> o Right >> d Right >> b Left >> d Left >> o Right >> d Left >> PART >>
  Any LATER_PART >> b Down >> b Left >> d Left >> Many (d Left) >> b Down >> Any SUM >> b Up >> b Stay.

Hypothesis two_digits : 2 <= base.
Notation digits := (Forall (digit base)).
Notation worth := (worth base).

Lemma split_digit n : n mod base < base /\ n = base * (n / base) + n mod base.
Proof. split; [apply Nat.mod_upper_bound|apply Nat.div_mod]; lia. Qed.

Section Walk.
Variable product : nat.
Notation goes := (goes expert base product).

(** The first number is [first]. In each row, [x] is the column of the sign. *)
Variables (lowest : nat) (higher : list symbol).
Hypotheses (lowest_digit : lowest < base) (higher_digits : digits higher).
Notation first := (Digit lowest :: higher).

Lemma cross_two a K q x A left m B : digits m -> 2 <= length m ->
  (forall n, expert q (Digit n) = Some (Digit n, Right, q)) ->
  goes (a :: K) q (At (x + size m) A After (m ++ left) [] B) ->
  goes (d Right :: Many (d Right) >> a :: K) q (At x A After left (rev m) B).
Proof.
  intros ? ? keeps rest. destruct (exists_last (l := m)) as (low & top & ->); [intros ->; count|].
  name_digits. rewrite rev_unit. eapply go_step; [trivial|apply keeps|constructor|tidy].
  rounds (length low). see (At (x + 1) A After (Digit n :: left) (rev low ++ []) B).
  apply sweep_right; [trivial|intros []; now trivial|]. finish rest.
Qed.

(** * Copying: each row is repeated below itself, one column left and one digit shorter *)

Lemma move_one K q upper lower x A s left r t : member upper s -> member lower (hd Blank t) ->
  expert q s = Some (s, Down, Hold s) ->
  goes K Pick (At (x - 1) A Before left (s :: r) [tape (x - 2) [] (s :: t)]) ->
  goes (MOVE upper lower :: K) q (At x A Before (s :: left) r [tape (x - 1) [] t]).
Proof.
  intros ? ? picks rest. unfold MOVE. open.
  eapply go_step; [trivial|exact picks|apply (down_to [hd Blank t] (tl t))|].
  - destruct t; cbn [hd tl]; same_row.
  - cbn [tl]. step. up left (s :: r). destruct t; cbn [hd tl]; finish rest.
Qed.

Lemma shift K A left m x r t : digits m -> digit base (hd Blank t) ->
  (digit base (hd Blank (rev m ++ t)) -> goes K Pick
     (At (x - size m) A Before left (rev m ++ r) [tape (x - size m - 1) [] (rev m ++ t)])) ->
  goes (repeat (MOVE (Below base) (Below base)) (length m) ++ K) Pick
    (At x A Before (m ++ left) r [tape (x - 1) [] t]).
Proof.
  intro all. revert x r t. induction all as [|s m ? ? IH]; intros x r t ? rest; [now finish rest|].
  name_digits. apply move_one; trivial. cbn [rev] in rest. rewrite <- !app_assoc in rest.
  finish (IH (x - 1)%Z (Digit n :: r) (Digit n :: t)); [trivial|intro]. now finish rest.
Qed.

Definition problem x second := tape x first (Times :: rev second).
Definition copying x A second := At (x - size first) A After [] (rev first ++ Times :: rev second) [].

Lemma copy_row K x A last next rest : digits (last :: next :: rest) ->
  goes K Copy (copying (x - 1) (problem x (last :: next :: rest) :: A) (next :: rest)) ->
  goes (COPY :: K) Copy (copying x A (last :: next :: rest)).
Proof.
  unfold COPY, SHIFT, copying, problem. intros all copied.
  sweep first (Times :: rev (last :: next :: rest)). step.
  apply cross_two; [trivial|count|trivial|]. name_digits. tidy. step. step.
  see (At (x + size rest + 2) A Before (Digit n :: rest ++ Times :: first) [Digit n0]
    [tape (x + size rest + 2 - 1) [] []]).
  apply move_one; [easy..|]. rounds (length rest).
  finish (shift _ A (Times :: first) rest (x + size rest + 1) [Digit n; Digit n0] [Digit n]);
    [trivial..|intro]. open.
  apply move_one; [easy..|]. open.
  see (At x A Before first (Times :: rev rest ++ [Digit n; Digit n0])
    [tape (x - 1) [] (Times :: rev rest ++ [Digit n])]).
  apply move_one; [easy..|]. rounds (length higher).
  set (r := Digit lowest :: Times :: rev rest ++ [Digit n; Digit n0]).
  set (t := Digit lowest :: Times :: rev rest ++ [Digit n]).
  finish (shift _ A [] higher (x - 1) r t); [trivial..|intros _].
  see (At (x - size first - 1) A After [] (Blank :: rev higher ++ r)
    [tape (x - size first - 1) [] (rev higher ++ t)]).
  down [] (rev higher ++ t). subst r t. finish copied.
Qed.

(** The rows above one whose second number is [second], once it has lost the digits [dropped]. *)
Fixpoint copies (x : Z) second dropped :=
  match dropped with
  | [] => []
  | v :: dropped => problem (x + 1) (v :: second) :: copies (x + 1) (v :: second) dropped
  end.

Lemma copy_rows K rest : forall x last dropped, digits (last :: rest) -> digits dropped ->
  (forall x top dropped', digit base top -> digits dropped' ->
     rev dropped' ++ [top] = rev dropped ++ last :: rest ->
     goes K Copy (copying x (copies x [top] dropped') [top])) ->
  goes (repeat COPY (length rest) ++ K) Copy
    (copying x (copies x (last :: rest) dropped) (last :: rest)).
Proof.
  induction rest as [|next rest IH]; intros x last dropped all ? copied.
  - inversion_clear all. now apply copied.
  - apply copy_row; trivial. inversion_clear all.
    specialize (IH (x - 1)%Z next (last :: dropped)). cbn [copies rev] in IH.
    rewrite Z.sub_add, <- app_assoc in IH. auto.
Qed.

(** * Multiplying: from the bottom up, each row becomes [first] times its last digit *)

(** Such a row has one digit more than [first], and room in that digit for a carry. *)
Inductive partial : list symbol -> Prop :=
  partial_row low top : digits low -> length low = length first -> top + 1 < base ->
    partial (low ++ [Digit top]).
Fixpoint stacked (x : Z) rows :=
  match rows with [] => [] | p :: rows => tape x p [] :: stacked (x - 1) rows end.
Fixpoint total rows := match rows with [] => 0 | p :: rows => worth p + base * total rows end.

Lemma erase K v A left B m x : digits m ->
  goes K (Erase v) (At (x - size m) A Before left [] B) ->
  goes (repeat (d Left) (length m) ++ K) (Erase v) (At x A Before (m ++ left) [] B).
Proof.
  intro all. revert x. induction all as [|s m ? ? IH]; intros x rest; [finish rest|].
  name_digits. cbn [length]. tidy. step. finish (IH (x - 1)%Z). finish rest.
Qed.

Lemma multiply K v A B m : v < base -> digits m -> forall x r c, c + 1 < base ->
  (forall low top, digits low -> length low = length m -> top + 1 < base ->
     worth (low ++ [Digit top]) = v * worth m + c ->
     goes K (TimesCarry v top) (At (x - size m) A Before [] (rev low ++ r) B)) ->
  goes (repeat (d Left) (length m) ++ K) (TimesCarry v c) (At x A Before m r B).
Proof.
  induction 2 as [|s m ? ? IH]; intros x r c ? rest.
  - finish (rest [] c); trivial. cbn. lia.
  - name_digits. cbn [length]. tidy. step. destruct (split_digit (v * n + c)).
    set (units := (v * n + c) mod base) in *. set (carry := (v * n + c) / base) in *.
    clearbody units carry. assert (v * n <= (base - 1) * (base - 1)) by (apply Nat.mul_le_mono; lia).
    apply IH; [nia|]. intros low top ? ? ? result.
    finish (rest (Digit units :: low) top); [all_digits|count|trivial|].
    cbn. rewrite result. lia.
Qed.

(** The head has gone up from the end of the highest of the multiplied [rows]. *)
Definition risen x second dropped rows :=
  match dropped with
  | [] => At x [] After [] [] (stacked x rows)
  | v :: dropped => At x (copies (x + 1) (v :: second) dropped) After
      higher (Digit lowest :: Times :: rev (v :: second)) (stacked x rows)
  end.

Lemma part K v x second dropped rows : v < base ->
  (forall p, partial p -> worth p = v * worth first ->
     goes K RowAbove (risen x second dropped (p :: rows))) ->
  goes (PART :: K) (Erase v)
    (At (x + 1) (copies x second dropped) Before (Times :: first) [] (stacked (x - 1) rows)).
Proof.
  intros ? rest. unfold PART. step. rounds (length first).
  apply multiply; [trivial|all_digits|lia|]. intros low top ? ? ? result. step. sweep low [Blank].
  specialize (rest (low ++ [Digit top])). rewrite Nat.add_0_r in result.
  destruct dropped as [|next dropped]; cbn [copies risen stacked] in *; unfold problem;
    [up [] []|up higher (Digit lowest :: Times :: rev (next :: second))].
  all: replace (x + 1 - 1 - size first + size low)%Z with x by count.
  all: finish rest; now try constructor.
Qed.

Lemma later_parts K dropped : digits dropped -> forall x second p rows,
  digits second -> 0 < length second ->
  Forall partial (p :: rows) -> total (p :: rows) = worth first * worth second ->
  (forall x p rows, Forall partial (p :: rows) ->
     total (p :: rows) = worth first * worth (rev dropped ++ second) ->
     goes K RowAbove (At x [] After [] [] (stacked x (p :: rows)))) ->
  goes (repeat LATER_PART (length dropped) ++ K) RowAbove (risen x second dropped (p :: rows)).
Proof.
  induction 1 as [|v dropped ? ? IH]; intros x second p rows ? ? all so_far rest; [now apply rest|].
  destruct v as [|v| | |]; try easy. cbn [length risen]. tidy. unfold LATER_PART at 1. step. step.
  apply cross_two; [now constructor|count|trivial|]. tidy. step. step. rounds (length second).
  finish (erase _ v (copies (x + 1) (Digit v :: second) dropped) (Times :: first)
    (stacked (x + 1 - 1) (p :: rows)) second (x + 2 + size second)); [trivial|].
  replace (x + 2 + size second - size second)%Z with (x + 1 + 1)%Z by lia.
  apply part; [trivial|]. intros new ? times. apply IH; [now constructor|count|now constructor|..].
  - change (worth new + base * total (p :: rows) = worth first * (v + base * worth second)).
    rewrite so_far, times. lia.
  - cbn [rev] in rest. now rewrite <- app_assoc in rest.
Qed.

(** * Summing: from the top down, each row is added into the one below, and erased *)

Lemma onto_blanks K high p B m x r : digits m ->
  goes K (Lift 0) (At (x - size m) [] Before high [] (tape (x - size m) p (rev m ++ r) :: B)) ->
  goes (repeat ONTO_BLANK (length m) ++ K) (Lift 0)
    (At x [] Before (m ++ high) [] (tape (x - size m) p (rev (blanks (length m)) ++ r) :: B)).
Proof.
  intro all. revert x r. induction all as [|s m ? ? IH]; intros x r rest; [finish rest|].
  name_digits. cbn [length]. tidy. unfold ONTO_BLANK at 1.
  down (Blank :: blanks (length m) ++ p) r. up (Blank :: m ++ high) []. step.
  finish (IH (x - 1)%Z (Digit n :: r)). finish rest.
Qed.

Lemma onto_digits K top B high : digits high -> forall x r low c,
  digits low -> length low = length high -> c < 2 ->
  (forall sum c', digits sum -> length sum = length high -> c' < 2 ->
     worth (sum ++ [Digit (c' + top)]) = worth high + worth (low ++ [Digit top]) + c ->
     goes K (Lift c')
       (At (x - size high) [] Before [] [] (tape (x - size high) [Digit top] (rev sum ++ r) :: B))) ->
  goes (repeat ONTO_DIGIT (length high) ++ K) (Lift c)
    (At x [] Before high [] (tape x (low ++ [Digit top]) r :: B)).
Proof.
  induction 1 as [|s high ? ? IH]; intros x r [|t low] c ? ? ? rest; try easy.
  - tidy. finish (rest [] c); trivial. cbn. lia.
  - name_digits. cbn [length]. tidy. unfold ONTO_DIGIT at 1. open.
    eapply go_step with (s := Blank) (next := Add (c + n0));
      [trivial|now destruct c|apply (down_to (Digit n :: low ++ [Digit top]) r); same_row|tidy].
    up (Blank :: high) []. step. destruct (split_digit (c + n0 + n)).
    set (units := (c + n0 + n) mod base) in *. set (carry := (c + n0 + n) / base) in *.
    clearbody units carry.
    finish (IH (x - 1)%Z (Digit units :: r) low carry); [trivial|count|nia|].
    intros sum c' ? ? ? result. finish (rest (Digit units :: sum) c'); [all_digits|count|trivial|].
    cbn. rewrite result. lia.
Qed.

(** The head has gone down from the left of [upper], the sum so far, to the [rows] that remain. *)
Definition lowered x upper rows :=
  At (x - size first - 2) [tape (x - size first - 1) [] (rev upper)] After
    [] (rev (hd [] rows)) (stacked (x - 2) (tl rows)).

Lemma descend K x upper rows : Forall partial rows -> goes K RowBelow (lowered x upper rows) ->
  goes (b Down :: K) Sum
    (At (x - size first - 2) [] After [] (Blank :: rev upper) (stacked (x - 1) rows)).
Proof.
  unfold lowered. intros [|? ? []] rest; cbn [stacked hd tl rev] in *;
    [down [] []|down [] (rev (low ++ [Digit top]))]; finish rest.
Qed.

Lemma sum_row K x low high p rows : digits low -> 0 < length low ->
  digits high -> length high = length first -> partial p -> Forall partial rows ->
  (forall sum, digits sum -> length sum = S (length first) -> worth sum = worth high + worth p ->
     goes K RowBelow (lowered (x - 1) (low ++ sum) rows)) ->
  goes (SUM :: K) RowBelow (lowered x (low ++ high) (p :: rows)).
Proof.
  intros ? ? ? ? [lower top ? ? ?] ? rest. unfold SUM, lowered. cbn [hd tl]. rewrite rev_unit.
  step. sweep lower []. up high (rev low). sweep low []. step. rounds (length low).
  finish (onto_blanks _ high (lower ++ [Digit top]) (stacked (x - 2) rows) low
    (x - 1 + size low) []); [trivial|].
  rounds (length high). apply onto_digits; [trivial|trivial|count|lia|].
  intros sum c ? ? ? result. rewrite Nat.add_0_r in result.
  assert (down_again : goes (b Down :: K) Sum (At (x - 1 - size first - 2) [] After
    [] (Blank :: rev (low ++ sum ++ [Digit (c + top)])) (stacked (x - 1 - 1) rows))).
  { apply descend, rest; trivial; [all_digits|count]. }
  open. destruct c as [|[|]]; [apply go_first|apply go_second|lia];
    down [Digit top] (rev sum ++ rev low).
  - step. finish down_again.
  - up [] []. cbn [amount]. rewrite Nat.div_small, Nat.mod_small by lia. step.
    down [] (Digit (1 + top) :: rev sum ++ rev low). finish down_again.
Qed.

Lemma sum_rows rows : Forall partial rows -> forall x low high,
  digits low -> 0 < length low -> digits high -> length high = length first ->
  worth low + base ^ length low * (worth high + total rows) = product ->
  goes (repeat SUM (length rows) ++ [b Up >> b Stay]) RowBelow (lowered x (low ++ high) rows).
Proof.
  induction 1 as [|p rows ? ? IH]; intros x low high ? ? ? ? so_far.
  - unfold lowered. cbn [length hd rev stacked tl]. tidy. up [] (Blank :: rev (low ++ high)).
    see (At (x - size first - 2) [] After [] (Blank :: rev (low ++ high)) []).
    eapply (go_halt _ _ _ (low ++ high) (x - 1 + size low));
      [easy|find_rule|same_row|split; [now destruct low|all_digits]|].
    rewrite worth_app. cbn [total] in so_far. lia.
  - apply sum_row; trivial. intros [|next sum] all ? added; [easy|]. inversion_clear all.
    change (next :: sum) with ([next] ++ sum). rewrite app_assoc.
    apply IH; [all_digits|count|trivial|count|]. rewrite <- so_far. cbn [total].
    rewrite Nat.add_assoc, <- added, worth_app, count_app, Nat.pow_add_r. cbn. lia.
Qed.

Lemma whole_walk second : numeral base second -> worth first * worth second = product ->
  goes [walk] Copy (starting (rev first ++ [Times] ++ rev second)).
Proof.
  intros [? all] result. destruct second as [|last rest]; [easy|]. unfold walk, starting.
  rounds (length rest). change (rev first ++ _) with (rev first ++ Times :: rev (last :: rest)).
  rewrite <- (Z.sub_diag (size first)). apply (copy_rows _ rest (size first) last []); trivial.
  intros x [|v| | |] dropped ? ? whole; try easy. unfold copying.
  sweep first [Times; Digit v]. do 6 step.
  finish (part _ v x [Digit v] dropped []); [trivial|]. intros p ? times.
  rounds (length dropped). apply later_parts; auto; [cbn in *; lia|]. rewrite whole.
  intros y ? rows all_partial. inversion_clear all_partial as [|? ? [low top ? ? ?]].
  intro so_far. cbn [stacked]. down (low ++ [Digit top]) []. step.
  destruct low as [|units low]; [easy|]. name_digits. tidy. step. sweep (low ++ [Digit top]) [].
  finish (descend _ y ([Digit n0] ++ low ++ [Digit top]) rows); [trivial|].
  rounds (length rows). apply sum_rows; [trivial|all_digits|count|all_digits|count|].
  rewrite <- result. cbn [rev app] in so_far. rewrite <- so_far. cbn. lia.
Qed.
End Walk.

Lemma expert_walks x y : numeral base x -> numeral base y ->
  goes expert base (value base x * value base y) [walk] Copy (starting (x ++ [Times] ++ y)).
Proof.
  intros [? ?]%numeral_rev ?%numeral_rev.
  rewrite <- (rev_involutive x), <- (rev_involutive y), 2 value_rev.
  destruct (rev x); [easy|]. name_digits. now apply whole_walk.
Qed.

Theorem expert_correct x y : numeral base x -> numeral base y ->
  exists steps final, run expert steps Copy 0 0 (line 0 0 (x ++ [Times] ++ y)) = Halted final /\
    holds_only base (value base x * value base y) final.
Proof. intros. now eapply succeeds_from_start, expert_succeeds, expert_walks. Qed.

Theorem table_correct table invariant : check state_eq expert table invariant walk Copy = true ->
  forall x y, numeral base x -> numeral base y ->
  exists steps final, run_table table (x ++ [Times] ++ y) steps = Halted final /\
    holds_only base (value base x * value base y) final.
Proof. intros passes **. now eapply check_sound, expert_walks; [exact passes|..]. Qed.
End Multiplication.
