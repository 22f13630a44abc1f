"""The experiments behind the book, each a list of jobs per profile."""
