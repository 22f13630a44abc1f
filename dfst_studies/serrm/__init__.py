"""SE-RRM: a recurrent reasoning model that treats symbols alike, on Sudoku, mazes and ARC."""
