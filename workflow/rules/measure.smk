# Each case's curves, with its K_T, in results/curves/EXPERIMENT/TOPOLOGY/N/ALGORITHM.ENGINE.parquet.
# Experiments differ in their algorithms and variants, and so in their outputs. Each gets rules of its own.


rule store:
    """The folder of finished runs and cases. --delete-all-output and --forceall empty it; a new setting does not."""
    output:
        touch(directory(STORE)),
    localrule: True


for experiment in SIMULATED:

    rule:
        """All the simulations of one experiment on one network."""
        name:
            f"simulate_{identifier(experiment)}"
        input:
            store=ancient(STORE),
            launch=launch_for(simulated_curves(experiment)),
            parts=parts_of(experiment),
        output:
            simulated_curves(experiment),
        log:
            f"results/logs/simulate/{experiment}/{{topology}}/{{n}}.log",
        wildcard_constraints:
            topology=r"[^/]+",
            n=r"\d+",
        priority: of_batch("priority", experiment)
        conda:
            ENVIRONMENT
        threads: of_batch("threads", experiment)
        resources:
            mem_mb=more_each_attempt("megabytes", experiment),
            runtime=more_each_attempt("minutes", experiment),
        params:
            config=of_batch("config", experiment),
            fingerprint=of_batch("fingerprint", experiment),
        script:
            "../scripts/measure.py"


rule simulate_part:
    """A share of the runs of a large simulation, into the store. Its `simulate` job then finds them there."""
    input:
        store=ancient(STORE),
        launch=ancient(LAUNCH),
    output:
        "results/parts/{experiment}/{topology}/{n}/{part}_of_{parts}.txt",
    log:
        "results/logs/simulate/{experiment}/{topology}/{n}.{part}_of_{parts}.log",
    priority: of_batch("priority")
    conda:
        ENVIRONMENT
    threads: of_batch("threads")
    resources:
        mem_mb=more_each_attempt("megabytes"),
        runtime=more_each_attempt("minutes"),
    params:
        config=of_batch("config"),
        fingerprint=of_batch("fingerprint"),
    script:
        "../scripts/simulate_part.py"


for experiment, batch in SOLVED.items():

    rule:
        """All the exact and approximate cases of one experiment, which are cheap."""
        name:
            f"solve_{identifier(experiment)}"
        input:
            store=ancient(STORE),
            launch=launch_for(batch.curves),
        output:
            batch.curves,
        log:
            f"results/logs/solve/{experiment}.log",
        priority: batch.priority
        conda:
            ENVIRONMENT
        resources:
            mem_mb=lambda wildcards, attempt, batch=batch: attempt * batch.megabytes,
            runtime=lambda wildcards, attempt, batch=batch: attempt * batch.minutes,
        params:
            config=fixed(batch.config),
            fingerprint=fixed(batch.fingerprint),
        script:
            "../scripts/measure.py"


rule references:
    """The standard topologies, at the size of a user's own network."""
    input:
        launch=launch_for(["results/references/{experiment}.json"]),
    output:
        "results/references/{experiment}.json",
    log:
        "results/logs/references/{experiment}.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=lambda wildcards, attempt: attempt * 4000,
        runtime=lambda wildcards, attempt: attempt * 30,
    params:
        config=lambda wildcards: STUDY.config_of([EXPERIMENT_NAMES[wildcards.experiment]]),
        fingerprint=lambda wildcards: fingerprint_of(STUDY.rows_of([EXPERIMENT_NAMES[wildcards.experiment]]), MEASURER),
    script:
        "../scripts/references.py"


if ALL.designed:

    rule design:
        """Each design's choices, matrix and new links. The cases that run on a design have left it in the store."""
        input:
            curves=[row.curves for row in STUDY.designs.values()],
            store=ancient(STORE),
            launch=launch_for([*DESIGN_FRAMES, *ALL.design_files], "results/logs/design.log"),
        output:
            frames=DESIGN_FRAMES,
            files=published(ALL.design_files, "designs.csv", "table", "Tables"),
        log:
            "results/logs/design.log",
        conda:
            ENVIRONMENT
        resources:
            mem_mb=lambda wildcards, attempt: attempt * 4000,
            runtime=lambda wildcards, attempt: attempt * 30,
        params:
            config=fixed(STUDY.config_of(ALL.designed)),
            fingerprint=fixed(fingerprint_of(STUDY.rows_of(ALL.designed), MEASURER) | {"drawing": DRAWING}),
        script:
            "../scripts/design.py"
