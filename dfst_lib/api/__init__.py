"""The function behind each command. `dfst_lib` exports them all."""
