# config → simulate and solve → transient times → fit → plot → report. docs/workflow.md has the rule graph.
from snakemake.utils import min_version

min_version("9.27")

HOME = str(workflow.current_basedir)
IS_MAIN = len(workflow.included_stack) == 1
IS_INCLUDED = not IS_MAIN and workflow.modifier.is_main_snakefile()


# A user's config replaces the replication's; merged, it would inherit its seed and its claims.
if not (workflow.overwrite_configfiles if IS_MAIN else "experiments" in config):

    configfile: f"{HOME}/config.yaml"


include: "workflow/rules/common.smk"


# Asking for the curves too makes a fresh clone compute them, although its figures are there.
rule:
    name:
        "dsgd_all" if IS_INCLUDED else "all"
    input:
        ALL.curves,
        ALL.files,


include: "workflow/rules/measure.smk"
include: "workflow/rules/analyse.smk"
include: "workflow/rules/ledgers.smk"
include: "workflow/rules/publish.smk"
include: "workflow/rules/replication.smk"


if IS_MAIN:

    report: "workflow/report/workflow.rst"

    onsuccess:
        say_farewell(success=True)

    onerror:
        say_farewell(success=False)
