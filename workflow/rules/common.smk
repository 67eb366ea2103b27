# Read the config, check it, and offer the rules what they need to name their files and their params.
import os
import shlex
import sys
from dataclasses import asdict
from pathlib import Path

from snakemake.common.configfile import load_configfile
from snakemake.script import PythonScript
from snakemake.settings.types import DeploymentMethod, Quietness
from threadpoolctl import threadpool_limits

from dsgd_transient.atomic import clear_leftovers, write_bytes
from dsgd_transient.claims.catalogue import LEDGERS
from dsgd_transient.errors import InputError
from dsgd_transient.pipeline import provenance
from dsgd_transient.pipeline.batches import simulated_batches, solved_batches
from dsgd_transient.pipeline.config import Config
from dsgd_transient.pipeline.config import Written, merged, read_configs
from dsgd_transient.pipeline.launch import LAUNCH, Launch, fingerprint_of, lock
from dsgd_transient.pipeline.measuring import Measurer
from dsgd_transient.pipeline.outputs import REPLACED, STATE, Outputs, succeeded
from dsgd_transient.pipeline.preview import Preview
from dsgd_transient.pipeline.publication import Publication
from dsgd_transient.pipeline.provenance import PACKAGE, Sources
from dsgd_transient.pipeline.store import STORE, Store
from dsgd_transient.pipeline.study import DESIGN_FRAMES, Study, identifier, ledger_frames

# It is the working folder, unless this is a module with a `prefix`.
ROOT = Path(workflow.modifier.path_modifier.modify("results")).parent
OUTPUTS = Outputs(ROOT)
PINS = Path(HOME, "environment.yml")
IN_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
ENVIRONMENT = (ROOT / STATE / "environment.yml").absolute() if IN_CONDA else PINS
QUIET = Quietness.ALL in (workflow.output_settings.quiet or ())

# A rule's conda environment has the libraries, but not the package.
os.environ.update(DSGD_TRANSIENT_PATH=str(PACKAGE.parent))


def quote_the_interpreter():
    """Snakemake hands a script's Python to the shell unquoted, which fails if its path has a space."""
    execute = PythonScript._execute_cmd

    def quoted(script, command, **keywords):
        return execute(script, command.replace("{py_exec}", "{py_exec:q}"), **keywords)

    PythonScript._execute_cmd = quoted


if shlex.quote(sys.executable) != sys.executable:
    quote_the_interpreter()


def written_config():
    """The files are read again, since Snakemake's own reading drops repeated keys and turns `no` into False."""
    paths = list(dict.fromkeys(Path(workflow.workdir_init, path) for path in workflow.configfiles))
    if IS_MAIN:
        written = read_configs(paths)
        return Written(merged(written.values, dict(workflow.config_settings.config)), written.folder)
    # Another workflow may have keys of its own, or hand over a dictionary that no file holds.
    values, folder = {key: config[key] for key in Config.model_fields if key in config}, Path.cwd()
    for path in paths:
        if "experiments" in values and load_configfile(path).get("experiments") == config["experiments"]:
            values["experiments"], folder = read_configs([path]).values["experiments"], path.parent
    return Written(values, folder)


def launched():
    """The study and its sources. On a cluster each job reads this file again, and follows the run that submitted it."""
    if not workflow.is_main_process:
        launch = Launch.load(ROOT / LAUNCH)
        return Study(launch.config, Path(launch.folder)), launch
    if not (lock(ROOT.resolve()) or workflow.output_settings.dryrun):
        raise InputError("another run is working in this folder. Wait for it, or use another with --directory")
    written = written_config()
    study = Study(written.values, written.folder)
    versions = provenance.pinned_versions(PINS) if IN_CONDA else provenance.installed_versions()
    return study, Launch(written.values, str(study.folder), Sources.now(versions, study.files))


def prepare_folder(launch):
    """Refuse bad cases, and names that a user's files have, before any job starts."""
    OUTPUTS.require_free([ROOT / path for each in (ALL, REPLICATION) for path in each.files])
    preview = PREVIEW.text(PREVIEW.unfinished())
    if preview and not QUIET:
        print(preview, file=sys.stderr)
    if lock(ROOT.resolve()):
        launch.save(ROOT / LAUNCH)
        for folder in ("results", "figures"):
            clear_leftovers(ROOT / folder)
        if IN_CONDA:
            write_bytes(ENVIRONMENT, provenance.for_jobs(PINS))


try:
    # As in the jobs: a user's code may return the gap, whose last digits depend on the number of threads.
    with threadpool_limits(1):
        STUDY, launch = launched()
        MEASURER = Measurer(STUDY, launch.sources, Store(ROOT / STORE))
        PREVIEW = Preview(MEASURER)
        SIMULATED, SOLVED = simulated_batches(PREVIEW), solved_batches(PREVIEW)
        ALL = Publication(STUDY, "figures", list(STUDY.experiments), STUDY.ledgers)
        REPLICATION = Publication(STUDY, "figures/replication", STUDY.replication, [])
        if workflow.is_main_process:
            prepare_folder(launch)
except (InputError, OSError) as error:
    sys.exit(f"Cannot run {' with '.join(dict.fromkeys(map(str, workflow.configfiles))) or 'this config'}:\n{error}")
except KeyboardInterrupt:
    sys.exit(130)

DRAWING = launch.sources.drawing
EXPERIMENT_NAMES = {safe: name for name, safe in STUDY.safe_names.items()}
KEPT_COPIES = set((ROOT / REPLACED).glob("*/*"))


def launch_for(outputs, log=None, rerun=lambda: False):
    """An input of every rule: what this run found at its start. That file is always new, and so it is `ancient`.

    Snakemake cannot see that an output is damaged or overwritten. And when a job fails, it puts the old `update`
    outputs back and takes them for new; only the `log` shows that. The file is then not ancient, so the job runs.
    """

    def launch_file(wildcards):
        altered = any(OUTPUTS.altered(ROOT / path.format(**wildcards)) for path in outputs)
        failed = log and not succeeded(ROOT / log.format(**wildcards))
        return LAUNCH if altered or failed or rerun() else ancient(LAUNCH)

    return launch_file


def fixed(value):
    """A param whose text is left as it is. Snakemake would take a user's braces for wildcards."""
    return lambda wildcards: value


def batch_of(wildcards, experiment=None):
    experiment = experiment or wildcards.experiment
    if (wildcards.topology, wildcards.n) not in SIMULATED[experiment]:
        sys.exit(f"{experiment} simulates no {wildcards.topology} with n = {wildcards.n}. Add it to the config")
    return SIMULATED[experiment][wildcards.topology, wildcards.n]


def of_batch(name, experiment=None):
    return lambda wildcards: getattr(batch_of(wildcards, experiment), name)


def more_each_attempt(name, experiment=None):
    return lambda wildcards, attempt: attempt * getattr(batch_of(wildcards, experiment), name)


def simulated_curves(experiment):
    """Every network has the same algorithms and variants."""
    names = [Path(path).name for path in next(iter(SIMULATED[experiment].values())).curves]
    return [f"results/curves/{experiment}/{{topology}}/{{n}}/{name}" for name in names]


def parts_of(experiment):
    def parts(wildcards):
        count, folder = batch_of(wildcards, experiment).parts, f"{experiment}/{wildcards.topology}/{wildcards.n}"
        return [f"results/parts/{folder}/{part}_of_{count}.txt" for part in range(1, count + 1) if count > 1]

    return parts


def published(paths, shown, caption, category):
    """Those that end in `shown` go in Snakemake's own report.

    As `update`, they are not deleted before the job starts, so it can keep a copy of one that somebody has edited.
    """
    return [
        update(report(path, caption=f"../report/{caption}.rst", category=category) if path.endswith(shown) else path)
        for path in paths
    ]


def picture(stem):
    shown = report(f"{stem}.png", caption="../report/figure.rst", category="Figures", labels={"figure": "{figure}"})
    return [update(shown), update(f"{stem}.pdf")]


def has_stale_files(publication):
    return bool(OUTPUTS.stale(ROOT / publication.folder, [Path(path).name for path in publication.files]))


def say_farewell(success):
    if names := sorted(path.name for path in set((ROOT / REPLACED).glob("*/*")) - KEPT_COPIES):
        shown = ", ".join(names[:3]) + f" and {len(names) - 3} more" * (len(names) > 3)
        print(f"figures/ held other versions of {shown}. They are kept in {REPLACED}/", file=sys.stderr)
    if not success:
        print(f"Finished work is kept. The jobs' logs are in {Path('results/logs').absolute()}", file=sys.stderr)
    for job in workflow.dag.finished_jobs:
        if success and job.rule.name in ("report", "replication_report"):
            print(f"The report is {Path(job.output[0]).absolute()}", file=sys.stderr)
