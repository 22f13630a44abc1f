"""Tables, figures and verdicts of the study `caef`."""
