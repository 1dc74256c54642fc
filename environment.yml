# conda env create -f environment.yml && conda activate reform
name: reform
channels: [conda-forge]
dependencies:
  - python=3.14
  - pip
  - pip: ["--constraint constraints.txt", "--editable ."]
