format: jb-book
root: intro
parts:
  - caption: Learning arithmetic
    chapters:
      - file: notebooks/00_grid_agents
      - file: notebooks/01_add2
      - file: notebooks/02_add10
      - file: notebooks/03_mult2
      - file: notebooks/04_mult10
      - file: notebooks/05_results
      - file: notebooks/06_scan
  - caption: Beyond the paper
    chapters:
      - file: notebooks/07_exactness
      - file: notebooks/14_weights
      - file: notebooks/08_baselines
      - file: notebooks/09_own_algorithm
      - file: notebooks/15_machines
      - file: notebooks/16_discovery
  - caption: Three related studies
    chapters:
      - file: notebooks/10_zero
      - file: notebooks/11_sudoku
      - file: notebooks/12_maze_arc
      - file: notebooks/13_caef
  - caption: Verdicts
    chapters:
      - file: claims
      - file: limits
  - caption: How to
    chapters:
      - file: own_algorithm
      - file: discovering
      - file: proving
      - file: own_network
      - file: comparing
      - file: exporting
  - caption: Reference
    chapters:
      - file: glossary
      - file: commands
      - file: api
      - file: studies
      - file: formats
      - file: bibliography
