# For `--sdm conda`: what the jobs import, with both engines. Vidence itself is the one that started the run.
name: vidence-jobs
channels:
  - conda-forge
variables:
  PIP_NO_BUILD_ISOLATION: "0" # pip reads this as "no isolation", which cyvlfeat needs to find NumPy and Cython
dependencies:
  - python=3.11
  - pip
  - c-compiler
  - cython
  - numpy=2.4
  - setuptools
  - vlfeat
  - pip:
      - av==18.1.1
      - cyvlfeat==0.7.1
      - jinja2==3.1.6
      - joblib==1.6.0
      - llvmlite==0.50.0
      - matplotlib==3.11.2
      - msgspec==0.23.0
      - numba==0.68.1
      - numpy==2.4.6
      - opencv-python-headless==5.1.0.95
      - openpyxl==3.1.5
      - pandas==3.1.2
      - pydantic==2.14.4
      - pyyaml==6.0.5
      - rich==15.0.0
      - scikit-learn==1.9.1
      - scipy==1.17.1
      - snowballstemmer==3.2.1
