# From the cases' files to the tables. These take seconds, less than a cluster takes to start them.


rule transient_times:
    """The table of cases."""
    input:
        curves=ALL.curves,
        references=ALL.references,
        launch=launch_for([ALL.cases, *ALL.case_tables], "results/logs/transient_times.log"),
    output:
        cases=ALL.cases,
        tables=published(ALL.case_tables, ".csv", "table", "Tables"),
    log:
        "results/logs/transient_times.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        config=fixed(ALL.config),
        fingerprint=DRAWING,
    script:
        "../scripts/transient_times.py"


# It has no outputs if every experiment has a budget or a target, and then never runs.
rule fit:
    """The fits of K_T against n/gap², and the numbers of the verdict."""
    input:
        cases=ALL.cases,
        launch=launch_for(ALL.fit_tables, "results/logs/fit.log"),
    output:
        published(ALL.fit_tables, ".csv", "table", "Tables"),
    log:
        "results/logs/fit.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        fingerprint=DRAWING,
    script:
        "../scripts/tables.py"


if ALL.comparison_tables:

    # K_T beside that of another engine, the closed form, a varied setting, or other networks.
    use rule fit as compare with:
        input:
            cases=ALL.cases,
            launch=launch_for(ALL.comparison_tables, "results/logs/compare.log"),
        output:
            published(ALL.comparison_tables, ".csv", "table", "Tables"),
        log:
            "results/logs/compare.log",
