; Accept balanced brackets. Each ) is crossed out, and then the nearest ( before it.
;$INITIAL_TAPE: (()())

0 ) x l match
0 _ _ l check
0 * * r 0

match ( x r 0
match _ _ * halt-reject
match * * l match

check ( ( * halt-reject
check _ _ * halt-accept
check * * l check
