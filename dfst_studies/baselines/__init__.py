"""Other learners beside the DFST, all tested on the same inputs."""
