"""Where the network's weights are kept."""

from pathlib import Path

KIND = "Sudoku deducer"  #: names the network in its file
SHIPPED = Path(__file__).parents[1] / "pretrained" / "ours.safetensors"
