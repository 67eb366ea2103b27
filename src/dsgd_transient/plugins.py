"""A function in a user's own Python file."""

import runpy
import sys
from collections.abc import Callable
from typing import Any

from dsgd_transient.errors import InputError
from dsgd_transient.settings import File, Settings


class Plugin(Settings):
    file: File
    name: str

    def load(self) -> Callable[..., Any]:
        # As when Python runs a script, the file can import the modules beside it.
        if str(self.file.parent) not in sys.path:
            sys.path.append(str(self.file.parent))
        try:
            function = runpy.run_path(str(self.file), run_name="plugin").get(self.name)
        except Exception as error:
            raise InputError(f"{self.file.name} does not run: {type(error).__name__}: {error}") from error
        if not callable(function):
            raise InputError(f"{self.file.name} defines no function {self.name}. Check the name")
        return function
