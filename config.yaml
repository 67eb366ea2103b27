# The replication, and its extensions. `snakemake replication` builds only the experiments so marked.
# docs/config.md describes every key.
seed: 0
claims: true # check each statement of the lecture notes
literature: true # set each published order beside the measured one
cross_checks: true # rebuild numbers that other people have published

experiments:
  # The hard instance: the agents differ along the slowest eigenvector, which makes the law sharp.
  - name: hard
    title: Hard instance
    replication: true
    problem: {kind: quadratic}
    engines: [simulation, exact]
    precision: 0.06
    networks:
      - {topology: ring, sizes: [8, 12, 16, 20, 24]}
      - {topology: grid, sizes: [9, 16, 25, 36, 49]}
      - {topology: expander, degree: 4, sizes: [16, 24, 32, 64, 128]}
      # Simulation costs n⁶ on a ring. The exact engine goes on from here.
      - {topology: ring, sizes: [50, 100, 300, 1000, 3000, 10000], engines: [exact]}
      - {topology: grid, sizes: [100, 256, 576, 1024, 2025], engines: [exact]}
      - {topology: expander, degree: 4, sizes: [256, 512, 1024, 2048], engines: [exact]}

  # Online ridge regression, with targets that grow in node order.
  - name: ridge
    title: Ridge regression
    replication: true
    problem: {kind: ridge}
    engines: [simulation, exact]
    networks:
      - {topology: ring, sizes: [8, 10, 15, 20, 25]}
      - {topology: grid, sizes: [9, 16, 25, 36, 64]}
      - {topology: expander, degree: 4, sizes: [16, 24, 32, 64, 128]}
      - {topology: ring, sizes: [40, 100, 300, 1000, 10000], engines: [exact]}
      - {topology: grid, sizes: [100, 144, 256], engines: [exact]}
      - {topology: expander, degree: 4, sizes: [256], engines: [exact]}

  # Real data: the digits 1 and 2, shuffled among the agents or sorted by label. Each agent draws 50 rows, so the
  # problem is alike for every n.
  - name: digits
    title: Digits
    replication: true
    problem: {kind: logistic, rows_per_agent: 50}
    engines: [simulation, approximate]
    vary:
      problem.split: [random, by_label]
    networks:
      - {topology: ring, sizes: [4, 6, 8, 10]}
      - {topology: grid, sizes: [4, 9, 16]}
      - {topology: expander, degree: 4, sizes: [8, 12, 16]}
      - {topology: ring, sizes: [16, 32, 64, 128, 256], engines: [approximate]}
      - {topology: grid, sizes: [36, 64, 144, 256], engines: [approximate]}
      - {topology: expander, degree: 4, sizes: [32, 64, 128, 256], engines: [approximate]}

  # All ten digits, from nearly one class an agent to nearly equal shares of each.
  - name: dirichlet
    title: Ten digits
    problem: {kind: softmax, split: dirichlet}
    engines: [approximate]
    vary:
      problem.concentration: [0.01, 0.1, 1, 10, 100]
    networks:
      - {topology: ring, sizes: [64]}
      - {topology: grid, sizes: [64]}

  # A shuffle is one random draw.
  - name: seeds
    title: Shuffled targets
    problem: {kind: quadratic, placement: random}
    engines: [exact]
    vary:
      seed: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
    networks:
      - {topology: ring, sizes: [64]}
      - {topology: grid, sizes: [64]}
      - {topology: expander, degree: 4, sizes: [64]}

  # Where the law is not sharp.
  - name: heterogeneity
    title: Quadratic
    problem: {kind: quadratic}
    engines: [exact]
    vary:
      problem.placement: [slowest, random, identical]
    networks:
      - {topology: ring, sizes: [16, 50, 100, 300, 1000, 3000]}
      - {topology: grid, sizes: [16, 49, 100, 256, 1024]}
      - {topology: expander, degree: 4, sizes: [16, 64, 256, 1024]}

  # What the constant depends on, one setting at a time.
  - name: sensitivity
    title: Sensitivity
    problem: {kind: quadratic}
    engines: [exact]
    vary:
      step.theta: [2.5, 3, 5, 10, 20]
      problem.noise_variance: [0.01, 0.1, 1, 10, 100]
      problem.curvatures: [[1, 1], [1, 2], [1, 4], [1, 16], [1, 64]]
      threshold: [1.1, 1.5, 2, 4, 10]
    networks:
      - {topology: ring, sizes: [50]}

  - name: algorithms
    title: Algorithms on the hard instance
    problem: {kind: quadratic}
    algorithms: [dsgd, dgd, edas, dsgt]
    engines: [simulation, exact]
    networks:
      - {topology: ring, sizes: [8, 12, 16]}
      - {topology: ring, sizes: [32, 64, 128, 256], engines: [exact]}

  # The built-in algorithms, each at its best constant step. On a ring, sgp is dsgd and push_pull is dsgt.
  - name: methods
    title: Algorithms on ridge
    problem: {kind: ridge}
    algorithms: [dsgd, dgd, momentum, edas, extra, dsgt, dsmt, choco, cedas]
    step: {constant: tuned}
    budget: 5000
    target: 1e-2
    engines: [simulation]
    runs: 48
    networks:
      - {topology: ring, sizes: [32]}

  # More agents help in proportion, until the transient outlasts the budget.
  - name: speedup
    title: Speed-up
    problem: {kind: quadratic, placement: ordered, start: 1}
    algorithms: [dsgd, edas, dsgt]
    step: {constant: tuned}
    budget: 10000
    engines: [exact]
    networks:
      - {topology: ring, sizes: [4, 8, 16, 32, 64, 128, 256]}

  # The transient time when DSGD and centralized SGD each take their best constant step.
  - name: tuned
    title: Tuned steps
    problem: {kind: quadratic, start: 1}
    step: {constant: tuned}
    engines: [exact]
    networks:
      - {topology: ring, sizes: [8, 16, 64, 256, 1024]}
      - {topology: grid, sizes: [9, 36, 144, 576]}
      - {topology: expander, degree: 4, sizes: [16, 64, 256]}

  - name: compression
    title: Compression on ridge
    runs: 32
    problem: {kind: ridge}
    algorithms:
      - {name: choco, compressor: {kind: top_k}}
      - {name: choco, compressor: {kind: random_k}}
      - {name: cedas, compressor: {kind: random_k}}
    vary:
      algorithm.compressor.share: [0.2, 0.3, 0.5, 1]
    networks:
      - {topology: ring, sizes: [8]}

  # Directed and changing networks, with targets that grow in node order.
  - name: directed
    title: Directed and changing networks
    problem: {kind: quadratic, placement: ordered}
    engines: [exact]
    networks:
      - {topology: directed_ring, sizes: [16, 64, 256, 1024, 4096]}
      - {topology: exponential, sizes: [16, 64, 256, 1024, 4096]}
      - {topology: directed_exponential, sizes: [16, 64, 256, 1024, 4096]}
      - {topology: one_peer_exponential, sizes: [16, 64, 256, 1024, 4096]}

  - name: local_steps
    title: Local steps
    problem: {kind: quadratic, placement: ordered}
    engines: [exact]
    vary:
      local_steps: [1, 2, 4, 8, 16, 32, 64]
    networks:
      - {topology: ring, sizes: [16]}
      - {topology: hypercube, sizes: [16]}

  - name: failures
    title: Failing links
    problem: {kind: quadratic, placement: ordered}
    vary:
      link_failure: [0, 0.2, 0.4, 0.6, 0.8]
    engines: [simulation]
    networks:
      - {topology: ring, sizes: [8]}
      - {topology: hypercube, sizes: [8]}

  # The weights and two new links that give these data the shortest transient.
  - name: radio
    title: Radio network
    problem: {kind: ridge}
    weights: shortest_transient
    engines: [exact]
    networks:
      - {topology: geometric, sizes: [30], add_links: 2}

  # Which topology for n agents? First with the targets where each network mixes slowest,
  - name: topologies
    title: Topologies
    problem: {kind: quadratic}
    engines: [exact]
    networks:
      - {topology: ring, sizes: [64, 1024]}
      - {topology: path, sizes: [64, 1024]}
      - {topology: star, sizes: [64, 1024]}
      - {topology: grid, sizes: [64, 1024]}
      - {topology: torus, sizes: [64, 1024]}
      - {topology: expander, degree: 4, sizes: [64, 1024]}
      - {topology: hypercube, sizes: [64, 1024]}
      - {topology: exponential, sizes: [64, 1024]}
      - {topology: erdos_renyi, sizes: [64, 1024]}
      - {topology: geometric, sizes: [64, 1024]}
      - {topology: complete, sizes: [64, 1024]}
      - {topology: directed_ring, sizes: [64, 1024]}
      - {topology: directed_exponential, sizes: [64, 1024]}
      - {topology: one_peer_exponential, sizes: [64, 1024]}
      - {topology: random_matching, sizes: [64], engines: [simulation]}

  # and then with the same targets on each.
  - name: same_data
    title: Ordered targets
    problem: {kind: quadratic, placement: ordered}
    engines: [exact]
    networks:
      - {topology: ring, sizes: [64]}
      - {topology: path, sizes: [64]}
      - {topology: star, sizes: [64]}
      - {topology: grid, sizes: [64]}
      - {topology: torus, sizes: [64]}
      - {topology: expander, degree: 4, sizes: [64]}
      - {topology: hypercube, sizes: [64]}
      - {topology: exponential, sizes: [64]}
      - {topology: erdos_renyi, sizes: [64]}
      - {topology: geometric, sizes: [64]}
      - {topology: complete, sizes: [64]}
      - {topology: directed_ring, sizes: [64]}
      - {topology: directed_exponential, sizes: [64]}
      - {topology: one_peer_exponential, sizes: [64]}
      - {topology: random_matching, sizes: [64], engines: [simulation]}
