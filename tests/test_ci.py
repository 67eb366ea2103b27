import runpy
import subprocess

import pytest
from support import ROOT

COMPARE = runpy.run_path(str(ROOT / ".ci/compare.py"))


@pytest.mark.parametrize(
    ("old", "new", "same"),
    [
        ('8,"It passes 2 near step 19,999."', '8,"It passes 2 near step 20,000."', True),
        ('8,"It passes 2 near step 19,999."', '8,"It passes 2 near step 21,000."', False),
        ('8,"It is biased."', '8,"It diverges."', False),
        ("8,1000", "9,1000", False),
        ("ring/8/dsgd.seed_1.exact.parquet", "ring/8/dsgd.seed_2.exact.parquet", False),
        ("8,0.1464466094,1360,ok", "8,0.1464466095,1361,ok", True),
        ("8,0.1464466094,1360,ok", "8,0.1464466094,1363,ok", False),
        ("| 0.980 [0.960, 0.999] |", "| 0.979 [0.960, 0.999] |", True),
        ("| 0.980 [0.960, 0.999] |", "| 0.975 [0.960, 0.999] |", False),
        ("5.13299045191e+18", "5.14299045191e+18", False),
        ("8,999,", "8,999,1", False),
        ("approximate,100000", "approximate,100100", True),
        ("approximate,100000", "approximate,101000", False),
        ("exact,100000", "exact,100100", False),
    ],
)
def test_tables_with_text_and_approximate_values(tmp_path, old, new, same):
    for folder, line in (("old", old), ("new", new)):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "table.csv").write_text(line + "\n")
    assert (not list(COMPARE["differences"](tmp_path / "old", tmp_path / "new"))) == same


@pytest.mark.parametrize(("verdicts", "passes"), [(["True", ""], True), (["True", "False"], False), ([""], False)])
def test_simulation_must_agree_with_exact(tmp_path, verdicts, passes):
    rows = "".join(f"simulation,exact,{verdict}\n" for verdict in verdicts)
    (tmp_path / "agreement.csv").write_text("engine,against,agrees\n" + rows)
    assert (not list(COMPARE["disagreements"](tmp_path))) == passes


def test_make_does_not_take_the_runners_conda_folder_for_a_tool(tmp_path, monkeypatch):
    for name in ("environment.yml", "pyproject.toml"):
        (tmp_path / name).touch()
    monkeypatch.setenv("CONDA", "/usr/share/miniconda")
    monkeypatch.delenv("MAKEFLAGS", raising=False)
    command = ["make", "--dry-run", "--file", ROOT / "Makefile", "environment"]
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    assert "touch .venv/.ready" in printed and '"/usr/share/miniconda"' not in printed
