"""Tables, figures and verdicts of the study `baselines`."""
