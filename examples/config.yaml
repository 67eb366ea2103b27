# snakemake --configfile examples/config.yaml --directory out
experiments:
  - name: my_algorithm
    problem: {kind: quadratic}
    algorithms: [dsgd, {file: algorithm.py, name: momentum}, {file: algorithm.py, name: clipped}]
    engines: [simulation]
    networks: [{topology: ring, sizes: [8, 12]}]

  - name: my_problem
    problem: {kind: custom, file: problem.py, name: huber}
    networks: [{topology: ring, sizes: [8, 12]}]

  - name: my_network
    problem: {kind: ridge}
    engines: [simulation, exact]
    networks: [{file: campus.csv}]
