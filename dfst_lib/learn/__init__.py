"""Data sets, recipes, training and length generalisation."""
