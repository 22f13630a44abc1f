from .caef.solve import solve_caef as solve_caef
from .caef.solve import solve_caef_file as solve_caef_file
from .dfst.bench import bench as bench
from .harness.collecting import collect as collect
from .harness.registry import reproduce as reproduce
from .harness.verification import verify as verify
from .serrm.download import download as download
from .serrm.sudoku.solve import solve_sudoku as solve_sudoku
