import inspect
import io
import re
import subprocess
import sys
from dataclasses import replace
from itertools import combinations

import made_up
import matplotlib.style
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.image import imread
from matplotlib.legend import Legend
from matplotlib.text import Text
from support import ROOT

import dsgd_transient as dt
from dsgd_transient.plots.catalogue import FIGURES, FUNCTIONS, planned_figures
from dsgd_transient.plots.drawing import add_key, algorithm_styles, draw_lines, keys_of, legend_below
from dsgd_transient.plots.labels import font_with, literal
from dsgd_transient.plots.render import drawn, figure_files
from dsgd_transient.plots.style import FigureStyle
from dsgd_transient.settings import validated
from dsgd_transient.trials.metrics import METRICS

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
COLUMN = FigureStyle(width=3.4)


def planned(results):
    return {figure.name: figure for figure in planned_figures(results.cases, ["claims", "literature"])}


def draw(results, name, style=COLUMN):
    with matplotlib.style.context(["default", style.parameters()]):
        figure = drawn(planned(results)[name], results, style)
        figure.draw_without_rendering()
    return figure


def on_axes(function, results, **keywords):
    return function(results, Figure().add_subplot(), **keywords)


def labels(ax):
    return [text.get_text().replace("\n", " ") for text in ax.get_legend().get_texts()]


def lines(ax):
    return [line.get_xydata() for line in ax.lines if len(line.get_xdata())]


def assert_fit_to_print(figure):
    legends = [legend.get_window_extent() for legend in figure.findobj(Legend)]
    panels = [ax.bbox for ax in figure.axes]
    titles = [ax.title.get_window_extent() for ax in figure.axes if ax.get_title()]
    x_labels = [ax.xaxis.label.get_window_extent() for ax in figure.axes if ax.get_xlabel()]
    for legend in legends:
        assert not any(legend.overlaps(box) for box in panels + titles + x_labels)
    assert not any(one.overlaps(other) for one, other in combinations(legends + titles, 2))
    page = figure.bbox.padded(1)
    for box in legends + titles + x_labels:
        assert page.contains(box.x0, box.y0) and page.contains(box.x1, box.y1)
    assert all(min(box.size) / figure.dpi > 0.8 for box in panels)


@pytest.mark.parametrize("kind", FIGURES)
def test_every_figure_fits_a_column_and_no_legend_covers_anything(results, kind):
    first = next(figure for figure in planned(results).values() if figure.kind == kind)
    figure = draw(results, first.name)
    assert_fit_to_print(figure)
    assert figure.get_figwidth() == 3.4
    assert any(np.isfinite(ax.dataLim.extents).all() for ax in figure.axes)
    if kind not in ("rates", "networks", "speedup", "bounds", "literature"):
        words = " ".join(text.get_text() for text in figure.findobj(Text)).replace("\n", " ")
        assert METRICS["agents"].words in words


@pytest.mark.parametrize("name", ["errors_methods", "errors_constant", "algorithms", "topologies", "compression"])
def test_crowded_figures_fit_a_page(results, name):
    assert_fit_to_print(draw(results, name, FigureStyle()))


def test_files_have_the_width_and_repeat_byte_for_byte(results):
    figure = planned(results)["scaling_hard"]
    files = figure_files(figure, results, COLUMN)
    assert imread(io.BytesIO(files["scaling_hard.png"])).shape[1] == 680
    assert files == figure_files(figure, results, COLUMN)


def test_the_ratio_that_is_drawn_is_that_of_the_reference_values(results):
    ax = on_axes(dt.plots.law_ratio, results, entry="hard", engine="exact", topology="ring", n=8)
    scale = 8 / 0.1464466094**2
    np.testing.assert_allclose(np.unique(lines(ax), axis=0), [[[scale, 1360 / scale]]])


def test_bits_are_steps_times_the_bits_of_a_step_up_to_the_horizon(results):
    chosen = {"entry": "methods", "algorithm": "edas", "n": 8}
    _centralized, steps, *_ = lines(on_axes(dt.plots.errors, results, **chosen))
    bits = lines(on_axes(dt.plots.bits, results, **chosen))[0]
    # One 32-bit number goes to each of two neighbours.
    np.testing.assert_allclose(bits, steps * [64, 1])
    assert steps[-1, 0] == 10_000


def test_shares_add_up_and_compression_rates_are_those_of_the_compressor(results):
    bars = on_axes(dt.plots.shares, results, entry="digits").containers
    np.testing.assert_allclose(sum(part.datavalues for part in bars), [1, 1, 1])
    ax = on_axes(dt.plots.compression, results, entry="squeezed", algorithm_name="choco", n=6)
    assert lines(ax)[0][:, 0].tolist() == [1, 2]
    assert labels(ax)[0] == "CHOCO-SGD, random-k"


def test_a_power_needs_three_sizes_and_is_the_tables(results):
    ring, grid = labels(on_axes(dt.plots.scaling, results, entry="hard"))[:2]
    order = results.tables["orders"].query("experiment == 'hard' and engine == 'exact' and topology == 'ring'").order
    assert ring.startswith(f"ring: $n^{{{order.item():.1f}}}$, law") and grid == "grid"


@pytest.mark.parametrize("function", ["law", "law_ratio", "scaling", "algorithms", "errors", "rates", "prediction"])
def test_approximate_values_are_marked(results, function):
    ax = on_axes(getattr(dt.plots, function), results, entry="digits")
    assert any("approximate" in label for label in labels(ax))
    assert not any(
        "exact" in label or "simulated" in label.removesuffix("simulated early steps") for label in labels(ax)
    )
    assert ("simulated early steps" in labels(ax)) == (function == "errors")


def test_cases_with_no_place_on_the_axes_are_counted(results):
    ax = on_axes(dt.plots.algorithms, results, entry="constant", algorithm="dsgd")
    assert "Not drawn: never catches up (2)" in ax.get_title()
    assert "no transient (2)" in on_axes(dt.plots.law, results, metric="average").get_title()


def test_the_worst_case_and_the_users_own_data_are_told_apart(results):
    titles = [ax.get_title().replace("\n", " ") for ax in draw(results, "topologies").axes]
    assert sum(title.endswith("worst case") for title in titles) >= 1
    assert sum(title.endswith("same data") for title in titles) >= 1
    ax = on_axes(dt.plots.topologies, results, entry="_cost $5 to $6", targets="own data")
    assert labels(ax)[:2] == [r"a\$b\$", "ring"]
    assert ax.get_title().replace("\n", " ").startswith(r" _cost \$5 to \$6, \$\nope\$")


def test_no_caption_of_another_algorithm_says_that_it_is_dsgd(results):
    own = results.only("_cost $5 to $6")
    captions = [figure.caption for figure in planned_figures(own.cases)]
    assert captions and not any("DSGD" in caption.replace("known for DSGD", "") for caption in captions)
    assert all(re.fullmatch(r"\w+", figure.name) for figure in planned_figures(own.cases))


def test_labels_and_the_font_come_from_the_style(results):
    names = {"ring": "cycle", "hard": r"$\theta$", "n": "nodes", "dsgd": "D-SGD"}
    for math, title in ((False, r"\$\theta\$, D-SGD"), (True, r"$\theta$, D-SGD")):
        figure = draw(results, "scaling_hard", FigureStyle(font="DejaVu Serif", labels=names, math=math))
        ax = figure.axes[0]
        assert (ax.get_title(), ax.get_xlabel(), labels(ax)[0][:5]) == (title, "nodes", "cycle")
        assert ax.title.get_fontname() == "DejaVu Serif"


@pytest.mark.parametrize("name", ["環形网络", "ring 𝒜"])
def test_characters_that_the_font_lacks_come_from_one_that_has_them(results, name):
    if not font_with(f"{name}, n"):
        pytest.skip("no installed font has these characters")
    # A missing glyph is a warning, and so an error here. The legend's entry also holds mathematics.
    draw(results, "scaling_hard", FigureStyle(labels={"ring": name, "hard": name, "n": name}))


@pytest.mark.parametrize("status", ["no_transient", "out_of_range"])
def test_figures_are_drawn_when_nothing_was_measured(results, status):
    nothing = dict.fromkeys(["transient_time", "ci_low", "ci_high"], 0.0 if status == "no_transient" else np.nan)
    cases = results.cases[results.cases.n <= 16].groupby("entry").head(2).assign(status=status, **nothing)
    failed = replace(results, cases=cases, references=results.references[:0])
    for name in FUNCTIONS:
        where = {"varied": "local_steps"} if name == "sensitivity" else {}
        assert on_axes(getattr(dt.plots, name), failed, legend=False, **where).get_legend() is None


@pytest.mark.parametrize(
    ("call", "remedy"),
    [
        (lambda results: on_axes(dt.plots.law, results, topology="rng"), "Use one of ring"),
        (lambda results: on_axes(dt.plots.law, results, colour="red"), "no column colour"),
        (lambda results: on_axes(dt.plots.sensitivity, results), "Choose one, as in varied="),
        (lambda results: on_axes(dt.plots.literature, replace(results, extra={})), "no table literature"),
        (lambda results: on_axes(dt.plots.law, results.cases), "what dt.sweep returned"),
        (lambda results: validated(FigureStyle, {"font": "DejaVu Serf"}), "not installed.*DejaVu Serif"),
        (lambda results: validated(FigureStyle, {"labels": {"n": r"$\nope$"}, "math": True}), "math: false"),
    ],
)
def test_bad_input_gets_a_remedy(results, call, remedy):
    with pytest.raises(dt.InputError, match=remedy):
        call(results)


def test_the_released_figures_keep_their_names():
    both = made_up.together(made_up.cases(entry="hard"), made_up.cases(entry="hard", engine="simulation"))
    names = {figure.name for figure in planned_figures(both, ["claims"])}
    assert names == {"law", "networks", "errors_hard", "rates", "scaling_hard", "agreement", "prediction", "bounds"}


def test_planning_needs_no_matplotlib():
    program = "import sys, dsgd_transient.plots.catalogue, dsgd_transient.plots.style; print(*sys.modules)"
    assert "matplotlib" not in subprocess.check_output([sys.executable, "-c", program], text=True).split()


def test_the_manual_names_every_figure_and_function():
    page = (ROOT / "docs/figures.md").read_text("utf-8")
    assert all(f"| `{kind.name}{'_NAME' * kind.per_experiment}` |" in page for kind in FIGURES.values())
    assert all(f"`{name}`" in page for name in FUNCTIONS)


@pytest.mark.parametrize(("page", "file"), [("figures.md", "hard.pdf"), ("tutorial.md", "comparison.pdf")])
def test_a_pages_blocks_run_in_order(page, file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for block in re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.DOTALL):
        exec(block, namespace)
    assert (tmp_path / file).read_bytes().startswith(b"%PDF")
    assert set((namespace.get("results") or namespace["result"].results).cases.status) - {"not_reached"} == {"ok"}


def test_a_varied_constant_is_named_once_and_its_baseline_stays_in_the_panel(results):
    ax = on_axes(dt.plots.errors, results, entry="squeezed", level=0.5)
    assert [label.partition(":")[0] for label in labels(ax)[:2]] == ["DSGD", "CHOCO-SGD, random-k"]
    assert "compressor share 0.5" in ax.get_title().replace("\n", " ")


def test_the_lines_of_a_users_networks_differ_in_colour(tmp_path):
    for name, links in {"a.csv": "0,1\n1,2\n2,3\n", "b.csv": "0,1\n1,2\n2,3\n3,4\n"}.items():
        (tmp_path / name).write_text(links)
    networks = [{"file": file} for file in sorted(tmp_path.iterdir())]
    experiment = {"name": "own", "problem": {"kind": "quadratic"}, "engines": ["exact"], "networks": networks}
    ax = on_axes(dt.plots.rates, dt.sweep({"experiments": [experiment]}, threads=1))
    first, second, *_ = (line for line in ax.lines if len(line.get_xdata()))
    assert first.get_color() != second.get_color()


def test_a_panel_of_predictions_says_which_setting_it_varies(results):
    ax = on_axes(dt.plots.prediction, results, entry="varied", varied="threshold")
    assert "varying threshold" in ax.get_title().replace("\n", " ")


@pytest.mark.parametrize("name", FUNCTIONS)
def test_help_shows_a_function_with_its_parameters(name):
    function = getattr(dt.plots, name)
    parameters = inspect.signature(function).parameters
    assert inspect.isfunction(function) and function.__name__ == name
    assert list(parameters) == ["results", "ax", "style", "legend", "where"]
    assert all(each.annotation is not each.empty for each in parameters.values())
    assert all(part in function.__doc__ for part in ("Parameters\n", "Returns\n", f"dt.plots.{name}(results"))


def test_the_engines_markers_differ(results):
    def faces(**where):
        ax = on_axes(dt.plots.scaling, results, **where)
        marked = [line for line in ax.lines if len(line.get_xdata()) and line.get_marker() != "None"]
        return {(line.get_fillstyle(), line.get_markerfacecolor() == "white") for line in marked}

    assert faces(entry="hard", engine="simulation") == {("full", False)}
    assert faces(entry="hard", engine="exact") == {("full", True)}
    assert faces(entry="digits") == {("bottom", False)}


def test_a_condition_that_changes_the_gap_is_named(results):
    ax = on_axes(dt.plots.gaps, results, entry="varied")
    assert [label.partition(", ")[2] for label in labels(ax)] == ["", "local steps 4"]


def test_series_are_drawn_from_a_plain_table():
    name = literal("_mine $1")
    colour, marker = algorithm_styles({"DSGD": "dsgd", name: None})[name]
    ax = Figure(figsize=(3.4, 2.5), layout="constrained").add_subplot()
    draw_lines(ax, pd.DataFrame({"x": [1, 2], "y": [4, 3], "series": name, "colour": colour, "weight": 1}))
    add_key(ax, name, color=colour, marker=marker)
    legend = legend_below(ax.figure, keys_of(ax))
    assert [text.get_text() for text in legend.get_texts()] == [r" _mine \$1"]
    np.testing.assert_allclose(lines(ax), [[[1, 4], [2, 3]]])


@pytest.mark.parametrize("name", ["law", "errors_hard", "rates", "seeds", "agreement", "prediction"])
def test_a_file_is_drawn_when_every_case_was_out_of_range(results, name):
    nothing = dict.fromkeys(["transient_time", "ci_low", "ci_high"], np.nan)
    failed = replace(results, cases=results.cases.assign(status="out_of_range", **nothing))
    texts = [text.get_text().replace("\n", " ") for text in draw(failed, name).findobj(Text)]
    assert "nothing to draw" in texts
