"""Our Sudoku solver: a small network that rules digits out, guesses, and takes guesses back."""
