"""SE-RRM on ARC: task embeddings, eight orientations, voting and pass@2."""
