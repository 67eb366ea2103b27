# `snakemake replication`: the same rules on the paper's own experiments alone, into figures/replication/.

if STUDY.replication:

    rule replication:
        input:
            REPLICATION.curves,
            REPLICATION.files,

    use rule transient_times as replication_transient_times with:
        input:
            curves=REPLICATION.curves,
            references=REPLICATION.references,
            launch=launch_for(
                [REPLICATION.cases, *REPLICATION.case_tables], "results/logs/replication/transient_times.log"
            ),
        output:
            cases=REPLICATION.cases,
            tables=published(REPLICATION.case_tables, ".csv", "table", "Tables"),
        log:
            "results/logs/replication/transient_times.log",
        params:
            config=fixed(REPLICATION.config),
            fingerprint=DRAWING,

    use rule fit as replication_fit with:
        input:
            cases=REPLICATION.cases,
            launch=launch_for(
                REPLICATION.fit_tables + REPLICATION.comparison_tables, "results/logs/replication/fit.log"
            ),
        output:
            published(REPLICATION.fit_tables + REPLICATION.comparison_tables, ".csv", "table", "Tables"),
        log:
            "results/logs/replication/fit.log",

    use rule plot as replication_plot with:
        input:
            unpack(lambda wildcards: REPLICATION.shown_in(wildcards.figure).inputs),
            launch=launch_for(
                ["figures/replication/{figure}.png", "figures/replication/{figure}.pdf"],
                "results/logs/replication/plot/{figure}.log",
            ),
        output:
            picture("figures/replication/{figure}"),
        log:
            "results/logs/replication/plot/{figure}.log",
        wildcard_constraints:
            figure="|".join(REPLICATION.figures),
        params:
            config=lambda wildcards: REPLICATION.shown_in(wildcards.figure).styled_config,
            figure=lambda wildcards: asdict(REPLICATION.figures[wildcards.figure]),
            fingerprint=DRAWING,

    use rule report as replication_report with:
        input:
            **REPLICATION.inputs,
            tables=REPLICATION.tables,
            pictures=REPLICATION.pictures,
            launch=launch_for(
                REPLICATION.report, "results/logs/replication/report.log", rerun=lambda: has_stale_files(REPLICATION)
            ),
        output:
            published(REPLICATION.report, ".html", "article", "Article"),
        log:
            "results/logs/replication/report.log",
        params:
            config=fixed(REPLICATION.styled_config),
            fingerprint=DRAWING,
