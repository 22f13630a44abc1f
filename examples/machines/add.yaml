# Add two binary numbers, by counting the second down and the first up: 101+11 becomes 1000.
input: 101+11
blank: ' '
start state: seek
table:
  seek:
    [0, 1, +]: R
    ' ': {L: borrow}
  borrow:
    0: {write: 1, L: borrow}
    1: {write: 0, L: cross}
    +: {write: ' ', R: tidy}
  cross:
    [0, 1]: L
    +: {L: carry}
  carry:
    1: {write: 0, L: carry}
    [0, ' ']: {write: 1, R: seek}
  tidy:
    1: {write: ' ', R: tidy}
    ' ': {L: done}
  done:
