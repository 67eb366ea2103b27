# Snakemake applies these defaults to every run of this workflow.
keep-going: true
scheduler: greedy
quiet: [rules, host]
# The plan decides what reruns, by content. Every input is `ancient`, so this leaves Snakemake no trigger of its own.
rerun-triggers: mtime
rerun-incomplete: true
# The workflow takes a lock of its own, which a killed run does not leave behind.
nolock: true
