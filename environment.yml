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
  - jupyter
  - jupytext
  - matplotlib-base
  - nbval
  - numba
  - numpy
  - pandas
  - papermill
  - pooch
  - pytest
  - pyyaml
  - safetensors
  - scipy
  - threadpoolctl
  - tqdm
  - pip
  - pip:
      - --editable .[book,cluster,studies,test]
