#!/usr/bin/env bash
# The jobs that most need a GPU, the most wanted first. Stop it at any time: it resumes.
# DATA is a folder that `dfst download sudoku` has filled, with a copy of Sudoku-Extreme in it.
set -euo pipefail
data=${1:?usage: scripts/gpu_runs.sh DATA [RESULTS]}
run() { python -m dfst_lib reproduce "$@" --device cuda --out "${results}"; }
results=${2:-results}

run sudoku --profile paper --data "$data" --only 'deep-*'
run sudoku --profile paper --data "$data" --only 'fresh-*' --jobs 8
run sudoku --profile paper --data "$data" --only 'paper-serrm-*'
