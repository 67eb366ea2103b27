# Snakemake applies these defaults to every run of this workflow.
keep-going: true
scheduler: greedy
quiet: [rules, host]
rerun-incomplete: true
# The workflow takes a lock of its own, which a killed run does not leave behind.
nolock: true
