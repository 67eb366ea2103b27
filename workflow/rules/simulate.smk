rule curves:
    """One case, by either engine. Its name holds a hash of its settings."""
    input:
        case_inputs,
        parts=case_parts,
        script=script("curves"),
    output:
        "results/curves/{case}.parquet",
    log:
        "results/logs/{case}.log",
    conda:
        ENVIRONMENT
    threads: case_threads
    resources:
        mem_mb=case_megabytes,
        runtime=case_minutes,
    shell:
        "job {input.script:q} $PLAN {wildcards.case} {output} {threads} {input.parts} 2>&1 | tee -i {log}"


rule part:
    """Some of the runs of a large case."""
    input:
        case_inputs,
        script=script("curves"),
    output:
        temp("results/parts/{case}.{first}-{last}.npz"),
    log:
        "results/logs/{case}.{first}-{last}.log",
    conda:
        ENVIRONMENT
    threads: case_threads
    resources:
        mem_mb=case_megabytes,
        runtime=case_minutes,
    shell:
        "job {input.script:q} $PLAN {wildcards.case} {output} {threads}"
        " --runs {wildcards.first} {wildcards.last} 2>&1 | tee -i {log}"


rule peers:
    """The standard topologies at the size of a single network."""
    input:
        case_inputs,
        code("pipeline/peers.py engines/exact/*.py"),
        script=script("peers"),
    output:
        "results/peers/{case}.parquet",
    log:
        "results/logs/{case}.peers.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=4000,
        runtime=60,
    shell:
        "job {input.script:q} $PLAN {wildcards.case} {output} 2>&1 | tee -i {log}"
