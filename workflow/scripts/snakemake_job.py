"""What every script starts with. Importing it prepares the process, so it comes before the package and NumPy."""

import atexit
import gc
import os
import signal
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from types import TracebackType
from typing import Any

# Every file is written whole or not at all, so Ctrl-C can simply end the process.
signal.signal(signal.SIGINT, signal.SIG_DFL)
# The last digits depend on the number of BLAS threads. A job's `threads` go to the simulation's runs.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1", VECLIB_MAXIMUM_THREADS="1")
# At the end of the path, so that a conda environment's own libraries come first.
sys.path.append(os.environ["DSGD_TRANSIENT_PATH"])
# A short job would spend a fifth of its time looking for garbage among the modules that it imports.
gc.set_threshold(50_000)
atexit.register(gc.freeze)

from dsgd_transient.errors import InputError
from dsgd_transient.pipeline.launch import Launch, fingerprint_of
from dsgd_transient.pipeline.measuring import Measurer
from dsgd_transient.pipeline.outputs import DONE, Outputs
from dsgd_transient.pipeline.provenance import OWN_CODE, ChangedError, Sources, installed_versions
from dsgd_transient.pipeline.store import STORE, Store
from dsgd_transient.pipeline.study import Study

REPORT_SECONDS = 5


class Job:
    """From here on, an error ends the job with one line. Its traceback goes to the log."""

    def __init__(self, snakemake: Any) -> None:
        self.snakemake, self.log_path = snakemake, Path(snakemake.log[0])
        sys.excepthook = self.fail
        self.log_path.write_text(f"Running on {sys.executable}\n")
        self.launch = Launch.load(Path(snakemake.input.launch))
        self.outputs = Outputs(Path(snakemake.input.launch).parents[2])
        self.unwritten = set(snakemake.output)
        self.store = Store(self.outputs.root / STORE)

    @cached_property
    def study(self) -> Study:
        """Of the part of the config that the job's params hold."""
        return Study(self.snakemake.params.config, Path(self.launch.folder))

    def require_sources(self, files: list[Path]) -> None:
        """The job must find the code, the libraries and the files that the run began with."""
        began, now = self.launch.sources, Sources.now(installed_versions(), files)
        for path, checksum in now.files.items():
            if checksum != began.files[path]:
                raise ChangedError(path)
        if now.computing != began.computing:
            raise ChangedError("The package's source, or a library's version,")

    def measurer(self) -> Measurer:
        measurer = Measurer(self.study, self.launch.sources, self.store)
        self.require_sources(self.study.files)
        # Another Python has other bytecode and rounding, so only the one that began the run can compare this hash.
        expected = self.snakemake.params.fingerprint["own code"]
        comparable = sys.executable == self.launch.python and not expected.startswith("unknown")
        if comparable and fingerprint_of(self.study.rows, measurer)["own code"] != expected:
            raise ChangedError(OWN_CODE)
        return measurer

    def write(self, path: str, content: bytes) -> None:
        self.outputs.write(Path(path), content)
        self.unwritten.remove(path)
        if not self.unwritten:
            self.log(DONE)

    def write_named(self, paths: list[str], files: dict[str, bytes]) -> None:
        for path in paths:
            self.write(path, files[Path(path).name])

    def write_tables(self, paths: list[str], table_named: Callable[[str], Any]) -> None:
        from dsgd_transient.report.formats import table_files  # A job that measures needs no pandas.

        files: dict[str, bytes] = {}
        for name in {Path(path).stem for path in paths}:
            files |= table_files(name, table_named(name).reset_index(drop=True))
        self.write_named(paths, files)

    def log(self, line: str) -> None:
        with self.log_path.open("a") as file:
            print(line, file=file)

    def progress(self, subject: object) -> Callable[[int], None]:
        """Logs the step that has been reached. Ever longer pauses keep the log of a week's run short."""
        began = time.monotonic()
        due = began + REPORT_SECONDS

        def reached(step: int) -> None:
            nonlocal due
            if (now := time.monotonic()) >= due:
                due = now + max(REPORT_SECONDS, (now - began) / 20)
                self.log(f"{subject}: step {step:,} after {now - began:.0f} s")

        return reached

    def complain(self, error: BaseException, subject: object = "") -> None:
        if isinstance(error, InputError):
            line = str(error)
        elif isinstance(error, OSError):
            line = f"{subject or self.snakemake.rule}: stopped ({error}). A rerun resumes where it left off."
        else:
            line = f"{subject or self.snakemake.rule}: {type(error).__name__}: {error}. See {self.log_path}"
        print(" ".join(line.split()), file=sys.stderr)
        with suppress(OSError):
            self.log("".join(traceback.format_exception(error)))

    def fail(self, kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        self.complain(error)


snakemake: Any = vars(sys.modules["__main__"])["snakemake"]
"""Snakemake puts the rule's input, output and params in the script's namespace."""
job = Job(snakemake)
