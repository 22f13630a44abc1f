# micromamba create -f environment.yml && micromamba activate dfst
name: dfst
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pytorch-cpu>=2.11
  - filelock
  - gmpy2
  - joblib
  - matplotlib-base
  - numba
  - numpy
  - pandas
  - pyyaml
  - safetensors
  - scipy
  - threadpoolctl
  - tqdm
  - pip
  - pip:
      - --editable .[book,studies]
