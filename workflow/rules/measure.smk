rule tables:
    """Transient times, fits and comparisons."""
    input:
        CURVES,
        PEERS,
        code("analysis/fits.py analysis/comparisons.py report/tables.py report/formats.py"),
        script=script("tables"),
    output:
        report(
            expand("figures/{table}.csv", table=PLAN["tables"]),
            caption="../report/table.rst",
            category="Tables",
        ),
        expand("figures/{table}.{form}", table=PLAN["tables"], form=["md", "tex"]),
        frames=expand("results/tables/{table}.parquet", table=["cases", *PLAN["tables"]]),
    log:
        "results/logs/tables.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        rows=digest(PLAN["rows"], PLAN["figures"]),
    shell:
        "job {input.script:q} $PLAN 2>&1 | tee -i {log}"


rule claims:
    """A verdict on each statement of the chapter."""
    input:
        code("claims/*.py engines/exact/*.py networks/*.py problems/quadratic.py problems/instance.py analysis/crossing.py"),
        code("algorithms/*.py model/*.py engines/measure.py settings.py report/formats.py"),
        script=script("claims"),
    output:
        report("figures/claims.csv", caption="../report/claims.rst", category="Tables"),
        multiext("figures/claims", ".md", ".tex"),
        frame="results/tables/claims.parquet",
        bounds="results/tables/bounds.parquet",
    log:
        "results/logs/claims.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=2000,
        runtime=10,
    shell:
        "job {input.script:q} 2>&1 | tee -i {log}"
