"""Run one of these scripts on the package that the Snakefile imported: `package.py FOLDER SCRIPT ARGUMENTS`.

A rule's conda environment has the libraries, but not the package. Putting its parent folder on the path would
bring along whatever else is installed there, such as another NumPy.
"""

import atexit
import gc
import runpy
import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

# A short job would spend a fifth of its time looking for garbage among the modules that it imports.
gc.set_threshold(50_000)
atexit.register(gc.freeze)

_, folder, script, *arguments = sys.argv
spec = spec_from_file_location("dsgd_transient", Path(folder, "__init__.py"))
assert spec and spec.loader
sys.modules[spec.name] = module_from_spec(spec)
spec.loader.exec_module(sys.modules[spec.name])

sys.argv = [script, *arguments]
runpy.run_path(str(Path(__file__).with_name(f"{script}.py")), run_name="__main__")
