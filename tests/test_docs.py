import re
import runpy

import pytest
import yaml
from support import ROOT

from dsgd_transient.model.schedules import Step
from dsgd_transient.networks.families import FAMILIES
from dsgd_transient.pipeline.config import Config, Experiment, Networks
from dsgd_transient.pipeline.validation import KINDS, validated

SYNC = runpy.run_path(str(ROOT / "docs/sync.py"))
CONFIG_PAGE = (ROOT / "docs/config.md").read_text("utf-8")
pages = pytest.mark.parametrize("page", SYNC["PAGES"], ids=lambda page: page.name)


@pages
def test_quoted_tables_and_examples_are_current(page):
    text = page.read_text("utf-8")
    assert SYNC["filled"](text) == text, "run make docs"


@pages
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("name", ["README.md", "docs/api.md", "docs/your-own.md"])
def test_python_examples_run(name, monkeypatch):
    monkeypatch.chdir(ROOT)
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / name).read_text("utf-8"), re.DOTALL)
    assert blocks
    for block in blocks:
        exec(block, {})


@pytest.mark.parametrize(
    ("heading", "model"),
    [("Top level", Config), ("Experiments", Experiment), ("Networks", Networks), ("Steps", Step), *KINDS.items()],
)
def test_the_config_reference_matches_the_models(heading, model):
    section = CONFIG_PAGE.split(f"# {heading}\n")[1]
    rows = re.search(r"\| Key \|.*\n.*\n((?:\|.*\n)+)", section)[1]
    documented = {
        key: yaml.safe_load(default.strip(" `")) for key, default in re.findall(r"^\| `(\w+)` \|([^|]*)\|", rows, re.M)
    }
    actual = {
        key: "required" if field.is_required() else field.get_default(call_default_factory=True)
        for key, field in model.model_fields.items()
        if key != "kind"
    }
    assert documented == {key: list(value) if isinstance(value, tuple) else value for key, value in actual.items()}


def test_the_config_reference_names_every_family_and_opens_with_a_valid_config():
    assert all(f"`{family}`" in CONFIG_PAGE for family in FAMILIES)
    example = yaml.safe_load(re.search(r"```yaml\n(.*?)```", CONFIG_PAGE, re.DOTALL)[1])
    assert validated(Config, example, ROOT).experiments[0].name == "ridge"
