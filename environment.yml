# The workflow with both engines: Vidence's own, and the papers' VLFeat and, through scikit-learn, LIBLINEAR.
# From this folder: micromamba create -f environment.yml
name: vidence
channels:
  - conda-forge
  - nodefaults
variables:
  PIP_NO_BUILD_ISOLATION: "0" # pip reads this as "no isolation", which cyvlfeat needs to find NumPy and Cython
dependencies:
  - python=3.11
  - pip
  - c-compiler
  - cxx-compiler
  - vlfeat
  - cython
  - editables
  - hatchling
  - numpy=2.4
  - setuptools
  - pip:
      - --constraint constraints.txt
      - --editable .[reference]
