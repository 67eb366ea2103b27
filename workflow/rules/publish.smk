# Only these rules write in figures/. They copy from results/made/, and leave alone what is the user's.


rule tables:
    input:
        maker("tabulate/tables"),
    output:
        published("tabulate/tables", ".csv", "table", "Tables"),
    log:
        "results/logs/publish/tables.log",
    localrule: True
    conda:
        ENVIRONMENT
    shell:
        "script publish {output} 2>&1 | tee -i {log} >&2"


use rule tables as figure with:
    input:
        maker("draw/{figure}"),
    output:
        update(
            report(
                "figures/{figure}.png",
                caption="../report/figure.rst",
                category="Figures",
                labels={"figure": "{figure}"},
            )
        ),
        update("figures/{figure}.pdf"),
    log:
        "results/logs/publish/figure_{figure}.log",
    wildcard_constraints:
        figure="|".join(PLAN.figures),
    params:
        caption=figure_caption,


use rule tables as report with:
    input:
        maker("compose/report"),
    output:
        published("compose/report", ".html", "article", "Article"),
    log:
        "results/logs/publish/report.log",


if "claims" in PLAN.ledgers:

    use rule tables as claims with:
        input:
            maker("tabulate/claims"),
        output:
            published("tabulate/claims", ".csv", "claims", "Tables"),
        log:
            "results/logs/publish/claims.log",


if "literature" in PLAN.ledgers:

    use rule tables as literature with:
        input:
            maker("tabulate/literature"),
        output:
            published("tabulate/literature", ".csv", "literature", "Tables"),
        log:
            "results/logs/publish/literature.log",
