name: dsgd-transient
# No `nodefaults`: conda 26.7 asks for it as if it were a channel, which fails on a mirror.
channels: [conda-forge]
dependencies:
  - python=3.13
  - numba=0.68.0
  - llvmlite=0.50.0
  - numpy=2.5.4
  - scipy=1.18.1
  - pandas=3.0.6
  - pyarrow-core=25.0.0
  - libparquet=25.0.0
  - seaborn-base=0.13.2
  - matplotlib-base=3.11.2
  - networkx=3.7
  - python-igraph=1.0.0
  - scikit-learn=1.9.1
  - pydantic=2.13.4
  - jinja2=3.1.6
  - pyyaml=6.0.3
  - python-calamine=0.6.1
  - threadpoolctl=3.7.0
  - tqdm=4.70.1
  - packaging=25.0 # Snakemake needs <26; unpinned, pip would overwrite conda's copy
  - pytest=9.1.1
  - openpyxl=3.1.5
  - ruff=0.16.9
  - mypy=1.20.0
  - pip=26.2.1
  - pip:
      - snakemake==9.27.2
      - snakemake-executor-plugin-slurm==2.8.0
      - snakefmt==2.1.0
      - import-linter==2.18
      - latex2mathml==3.81.1
      - pylatexenc==2.11
      - pytest-xdist==3.9.0
      - -e .
