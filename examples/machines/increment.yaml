# Add one to a binary number: 1011 becomes 1100.
input: '1011'
blank: ' '
start state: seek
table:
  seek:
    [0, 1]: R
    ' ': {L: carry}
  carry:
    1: {write: 0, L: carry}
    [0, ' ']: {write: 1, L: done}
  done:
