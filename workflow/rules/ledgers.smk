# The lecture notes' statements, the published orders, and other people's numbers. No ledger reads a case.

for ledger in STUDY.ledgers:

    rule:
        name:
            ledger
        input:
            store=ancient(STORE),
            launch=launch_for([*ledger_frames(ledger), *ALL.ledger_tables(ledger)], f"results/logs/{ledger}.log"),
        output:
            frames=ledger_frames(ledger),
            tables=published(ALL.ledger_tables(ledger), ".csv", ledger, "Tables"),
        log:
            f"results/logs/{ledger}.log",
        priority: LEDGERS[ledger].seconds
        conda:
            ENVIRONMENT
        resources:
            mem_mb=lambda wildcards, attempt: attempt * 2000,
            runtime=lambda wildcards, attempt: attempt * 15,
        params:
            ledger=ledger,
            fingerprint=DRAWING,
        script:
            "../scripts/ledger.py"
