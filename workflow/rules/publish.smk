# The figures and the report.


rule plot:
    """One figure, from the experiments that it shows."""
    input:
        unpack(lambda wildcards: ALL.shown_in(wildcards.figure).inputs),
        launch=launch_for(["figures/{figure}.png", "figures/{figure}.pdf"], "results/logs/plot/{figure}.log"),
    output:
        picture("figures/{figure}"),
    log:
        "results/logs/plot/{figure}.log",
    wildcard_constraints:
        figure="|".join(ALL.figures),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        config=lambda wildcards: ALL.shown_in(wildcards.figure).styled_config,
        figure=lambda wildcards: asdict(ALL.figures[wildcards.figure]),
        fingerprint=DRAWING,
    script:
        "../scripts/plot.py"


rule report:
    """The article. It also removes the tables and figures that the config no longer calls for."""
    input:
        **ALL.inputs,
        tables=ALL.tables,
        pictures=ALL.pictures,
        launch=launch_for(ALL.report, "results/logs/report.log", rerun=lambda: has_stale_files(ALL)),
    output:
        published(ALL.report, ".html", "article", "Article"),
    log:
        "results/logs/report.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        config=fixed(ALL.styled_config),
        fingerprint=DRAWING,
    script:
        "../scripts/report.py"
