"""From a trained network to a table, and from a table to a proof."""
