import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from made_up import cases, together
from support import ROOT

from dsgd_transient.analysis.results import Results
from dsgd_transient.claims.published import PUBLISHED
from dsgd_transient.claims.statements import CORRECTIONS
from dsgd_transient.report.cells import readable
from dsgd_transient.report.formats import csv, markdown
from dsgd_transient.report.latex import latex

TABLE = pd.DataFrame(
    {
        "experiment": ["a|b <i>50%_x $y$ \\z", "[link](x)"],
        "transient_time": [54939732.0, np.nan],
        "ci_low": [54000000.0, np.nan],
        "ci_high": [np.nan, np.nan],
    }
)


def test_csv_keeps_whole_steps_and_leaves_the_unmeasured_empty():
    assert csv(TABLE).splitlines()[1:] == ["a|b <i>50%_x $y$ \\z,54939732,54000000,", "[link](x),,,"]


def test_markdown_keeps_text_as_text():
    assert markdown(TABLE).splitlines()[2:] == [
        r"| a\|b \<i>50%\_x \$y\$ \\z | 54,939,732 [54,000,000, ∞] |",
        r"| [link\](x) |  |",
    ]


def test_latex_keeps_text_as_text():
    first, second = latex("any", TABLE).replace(r"\allowbreak{}", "").splitlines()[4:6]
    assert first.startswith(r"a\textbar{}b \ensuremath{<}i\ensuremath{>}50\%\_x \$y\$ {\textbackslash}z & 54,939,732")
    assert second == r"{[}link](x) &  \\"


def test_latex_has_commands_for_greek_and_keeps_what_it_has_none_for():
    body = latex("any", pd.DataFrame({"experiment": ["θ = x̄", "*北京\n\nnet"]})).splitlines()[4:6]
    assert body == [r"\ensuremath{\theta} = \={x} \\", r"{*}北京 net \\"]


@pytest.mark.parametrize(
    ("name", "cell"),
    [("=1+1", "'=1+1"), ("+A1", "'+A1"), ("-2+3", "'-2+3"), ("@x", "'@x"), ("a=b", "a=b"), ("-0.5", "-0.5")],
)
def test_a_name_is_no_formula_in_csv(name, cell):
    assert csv(pd.DataFrame({"experiment": [name], "z": [-1.5]})).splitlines()[1] == f"{cell},-1.5"


def test_approximate_values_are_marked_and_have_no_interval():
    engines = ["simulation", "exact", "approximate", "prediction"]
    table = pd.DataFrame(
        {"engine": engines, "transient_time": 200.0, "ci_low": [190.0, 200] * 2, "ci_high": [210.0, 200] * 2}
    )
    assert list(readable(table)["transient time"]) == ["200 [190, 210]", "200", "≈ 200", "≈ 200"]
    assert readable(table.assign(transient_time=46357.0))["transient time"][2] == "≈ 46,400"


def test_a_corrected_statement_is_not_said_simply_to_hold():
    table = pd.DataFrame({"verdict": ["holds", "holds", "fails"], "correction": ["", "so", "so"]})
    assert list(readable(table).verdict) == ["holds", "holds once corrected", "fails"]


def test_the_ledgers_own_words_need_no_unicode_in_latex():
    words = [
        *CORRECTIONS.values(),
        *(str(value) for claim in PUBLISHED for value in vars(claim).values()),
        "V̂ 10²⁰ ‖x‖",
    ]
    assert latex("any", pd.DataFrame({"words": words})).isascii()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_every_table_compiles_and_fits_its_page(tmp_path):
    name = "AVeryLongNameWithNoSpaceAnywhereInIt_50%&more"
    awkward = together(cases(entry=name, algorithm=name), cases(engine="simulation", entry=name, algorithm=name))
    tables = [latex(*each) for each in Results(awkward.assign(ranked=True)).tables.items()]
    tables += [path.read_text() for path in sorted(ROOT.glob("figures/*.tex"))]
    opening = r"\documentclass{article}\usepackage{array,booktabs,longtable}\begin{document}"
    (tmp_path / "tables.tex").write_text("\n\\clearpage\n".join([opening, *tables, r"\end{document}"]))
    log = subprocess.run(["pdflatex", "-halt-on-error", "tables"], cwd=tmp_path, capture_output=True, text=True)
    assert log.returncode == 0 and "Overfull" not in log.stdout, log.stdout
