"""Sudoku: trained at 9×9, tested at four sizes."""
