# One rule for each stage of the plan. A job does those of its tasks that are not finished, and then gets its marker.


# These take seconds, less than a cluster takes to start them.
localrules:
    tabulate,
    draw,
    compose,


rule simulate:
    """Runs, into the store."""
    input:
        earlier_jobs,
    output:
        touch("results/jobs/{stage,simulate}/{job}.done"),
    log:
        "results/logs/{stage}/{job}.log",
    priority: longest_first
    conda:
        ENVIRONMENT
    threads: job_threads
    resources:
        mem_mb=job_megabytes,
        runtime=job_minutes,
    shell:
        "script work {wildcards.stage}/{wildcards.job} {threads} 2>&1 >>{log} | tee -ia {log} >&2"


# Some of the runs of a large case.
use rule simulate as part with:
    output:
        touch("results/jobs/{stage,part}/{job}.done"),


# Curves and K_T: from the stored runs, or by an engine that needs none.
use rule simulate as estimate with:
    output:
        touch("results/jobs/{stage,estimate}/{job}.done"),


# The standard topologies at the size of a user's network.
use rule simulate as compare with:
    output:
        touch("results/jobs/{stage,compare}/{job}.done"),


# The chapter's statements, or the literature's orders.
use rule simulate as ledger with:
    output:
        touch("results/jobs/{stage,ledger}/{job}.done"),


use rule simulate as tabulate with:
    output:
        touch("results/jobs/{stage,tabulate}/{job}.done"),


use rule simulate as draw with:
    output:
        touch("results/jobs/{stage,draw}/{job}.done"),


use rule simulate as compose with:
    output:
        touch("results/jobs/{stage,compose}/{job}.done"),
