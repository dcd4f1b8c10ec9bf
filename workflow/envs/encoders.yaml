# For `--sdm conda`: what the jobs that run a pretrained encoder import.
name: vidence-encoders
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - av==18.1.1
      - huggingface-hub==2.9.0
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
      - pillow==13.0.0
      - pydantic==2.14.4
      - pyyaml==6.0.5
      - rich==15.0.0
      - scikit-learn==1.9.1
      - scipy==1.17.1
      - snowballstemmer==3.2.1
      - torch==2.13.0
      - transformers==5.27.1
