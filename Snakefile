# config → plan → runs → transient times → tables and figures → report. docs/architecture.md has the rule graph.
from snakemake.utils import min_version

min_version("9.27")


# A user's config replaces the replication's; merged, it would inherit its seed and its claims.
if not workflow.overwrite_configfiles:

    configfile: f"{workflow.basedir}/config.yaml"


report: "workflow/report/workflow.rst"


include: "workflow/rules/common.smk"
include: "workflow/rules/work.smk"
include: "workflow/rules/publish.smk"


onstart:
    begin()


onsuccess:
    end(succeeded=True)


onerror:
    end(succeeded=False)


rule all:
    default_target: True
    input:
        [marker(job) for job in PLAN.jobs],
        expand("figures/{name}", name=PLAN.published),
