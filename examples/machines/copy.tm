; Copy a row of bits: 101 becomes 101_101. The bit that is being copied is lifted off the tape.
;$INITIAL_TAPE: 101

0 0 _ r out0
0 1 _ r out1
0 _ _ * halt

out0 _ _ r put0
out0 * * r *
put0 _ 0 l gap0
put0 * * r *
gap0 _ _ l home0
gap0 * * l *
home0 _ 0 r 0
home0 * * l *

out1 _ _ r put1
out1 * * r *
put1 _ 1 l gap1
put1 * * r *
gap1 _ _ l home1
gap1 * * l *
home1 _ 1 r 0
home1 * * l *
