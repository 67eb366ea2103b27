# `dsgd-transient run` measures these experiments, and writes figures/report.html.
seed: 0
experiments:
  # The instance on which the law is sharp. The exact engine needs no sampling, and reaches large networks.
  - name: hard
    problem: {kind: quadratic}
    engines: [simulation, exact]
    networks:
      - {topology: ring, sizes: [8, 12, 16]}
      - {topology: ring, sizes: [100, 1000], engines: [exact]}
      - {topology: grid, sizes: [9, 16, 25]}
      - {topology: expander, degree: 4, sizes: [16, 32, 64]}

  # Your own case: remove the # signs, and put the files beside this one.
  # - name: mine
  #   problem: {kind: logistic, data: rows.csv, label: digit, classes: [1, 2], split: random}
  #   algorithms: [dsgd, edas]
  #   weights: metropolis         # or shortest_transient, to design them
  #   networks:
  #     - {file: backbone.graphml}   # a graph
  #     - {matrix: w.npy}            # a mixing matrix, used as given
