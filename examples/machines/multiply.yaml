# Multiply in unary: 11x111 becomes 111111.
input: 11x111
blank: ' '
start state: take
synonyms:
  erase: {write: ' ', R: tidy}
table:
  # Rub out a 1 of the first factor. When none is left, rub out the second factor.
  take:
    1: {write: ' ', R: cross}
    x: erase
  cross:
    1: R
    x: {R: mark}
  # Append the second factor to the product, which grows as a row of p.
  mark:
    1: {write: m, R: append}
    'p, ': {L: unmark}
  append:
    1,p: R
    ' ': {write: p, L: back}
  back:
    1,p: L
    m: {R: mark}
  unmark:
    m: {write: 1, L: unmark}
    1,x: L
    ' ': {R: take}
  tidy:
    1: erase
    p: {write: 1, R: tidy}
    ' ': {L: done}
  done:
