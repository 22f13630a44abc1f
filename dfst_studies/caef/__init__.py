"""CAEF (Lai et al., arXiv 2410.07896): a language model that executes arithmetic as a machine."""
