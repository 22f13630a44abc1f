"""Can a language model discover zero? After Zeng, Griffiths and Lake (arXiv 2606.17289)."""
