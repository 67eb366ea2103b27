import re
import runpy

import pytest
import yaml
from support import ROOT

import dsgd_transient as dt
from dsgd_transient.algorithms.catalogue import ALGORITHMS
from dsgd_transient.engines.catalogue import ENGINES
from dsgd_transient.networks.families import FAMILIES
from dsgd_transient.pipeline.config import Config, Experiment, Networks
from dsgd_transient.problems.catalogue import PROBLEMS
from dsgd_transient.settings import Settings, validated
from dsgd_transient.steps import Step
from dsgd_transient.trials.metrics import METRICS

SYNC = runpy.run_path(str(ROOT / "docs/sync.py"))
TESTED_APART = ("tutorial", "figures", "outputs")
"""Their examples write files, or read a finished run's."""


def page_name(page):
    return page.name


def text_of(page):
    return (ROOT / f"docs/{page}.md").read_text("utf-8")


WITH_EXAMPLES = [
    page for page in SYNC["PAGES"] if page.stem not in TESTED_APART and "```python" in page.read_text("utf-8")
]
pages = pytest.mark.parametrize("page", SYNC["PAGES"], ids=page_name)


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


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=page_name)
def test_python_examples_run(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    namespace = {}
    for block in re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL):
        exec(block, namespace)


def plain(default):
    if isinstance(default, Settings):
        return default.model_dump(exclude_defaults=True)
    if isinstance(default, list | tuple):
        return [getattr(item, "name", item) for item in default]
    return default


@pytest.mark.parametrize(
    ("page", "heading", "model"),
    [
        ("config", "Top level", Config),
        ("config", "Experiments", Experiment),
        ("networks", "Networks", Networks),
        ("method", "Steps", Step),
        *(("problems", kind, PROBLEMS[kind]) for kind in ("quadratic", "ridge", "custom")),
        *(("problems", "Their keys", PROBLEMS[kind]) for kind in ("logistic", "softmax")),
    ],
)
def test_the_documented_keys_match_the_models(page, heading, model):
    section = text_of(page).split(f"## {heading}\n")[1]
    rows = re.search(r"\| Key \|.*\n.*\n((?:\|.*\n)+)", section)[1]
    documented = {
        key: yaml.safe_load(default.strip(" `")) for key, default in re.findall(r"^\| `(\w+)` \|([^|]*)\|", rows, re.M)
    }
    actual = {
        key: "required" if field.is_required() else plain(field.get_default(call_default_factory=True))
        for key, field in model.model_fields.items()
        if key != "kind"
    }
    assert documented == actual


@pytest.mark.parametrize(
    ("page", "names"), [("networks", FAMILIES), ("algorithms", ALGORITHMS), ("method", METRICS), ("method", ENGINES)]
)
def test_the_manual_names_every_record(page, names):
    assert all(f"`{name}`" in text_of(page) for name in names)


def test_the_readme_lists_every_page():
    assert all(f"docs/{page.name}" in (ROOT / "README.md").read_text("utf-8") for page in ROOT.glob("docs/*.md"))


def test_the_config_reference_opens_with_a_valid_config():
    example = yaml.safe_load(re.search(r"```yaml\n(.*?)```", text_of("config"), re.DOTALL)[1])
    assert validated(Config, example, ROOT).experiments


def test_the_api_page_names_everything_public():
    assert all(f"`{name}`" in text_of("api") for name in dt.__all__)


def test_the_files_that_the_manual_names_exist():
    names = {name for page in SYNC["PAGES"] for name in re.findall(r"`([\w/]+\.py)`", page.read_text("utf-8"))}
    files = [
        path.as_posix() for folder in ("src", "docs", "examples", "workflow") for path in ROOT.glob(f"{folder}/**/*.py")
    ]
    assert [name for name in names if not any(file.endswith(f"/{name}") for file in files)] == []
