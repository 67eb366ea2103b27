import shutil

import pytest
from studies import EXACT, opened, run, work
from support import table_texts

from dsgd_transient import InputError

VARIED = EXACT | {"vary": {"threshold": [3]}}
UNDATED_PDF, DATED_PDF = b"%PDF-1.4 /Creator (Matplotlib)", b"%PDF-1.4 /CreationDate (D:2027)"


def put(folder, files):
    (folder / "figures").mkdir(exist_ok=True)
    for name, content in files.items():
        (folder / "figures" / name).write_bytes(content)


def holds(folder, files):
    return all((folder / "figures" / name).read_bytes() == content for name, content in files.items())


@pytest.mark.parametrize("name", ["fits.csv", "law.png", "report.html", "generated.txt"])
def test_a_users_file_stops_the_run_before_any_work(tmp_path, name):
    put(tmp_path, {name: b"mine"})
    with pytest.raises(InputError, match=f"did not write figures/{name}"):
        opened(tmp_path, EXACT)
    assert holds(tmp_path, {name: b"mine"}) and not (tmp_path / "results").exists()


@pytest.mark.parametrize("earlier_runs", [0, 1])
def test_a_users_file_that_arrives_during_a_run_is_safe_too(tmp_path, earlier_runs):
    for _ in range(earlier_runs):
        run(tmp_path, VARIED)
    session = opened(tmp_path, EXACT)
    put(tmp_path, {"fits.csv": b"my,table"})
    with pytest.raises(InputError, match=r"did not write figures/fits\.csv"):
        work(session)
    assert holds(tmp_path, {"fits.csv": b"my,table"})


def test_stale_outputs_go_and_the_users_files_stay(tmp_path):
    run(tmp_path, VARIED)
    mine = {"notes.md": b"mine", "errors_mine.png": b"mine", "copy.csv": (tmp_path / "figures/fits.csv").read_bytes()}
    put(tmp_path, mine)
    assert (tmp_path / "figures/sensitivity.tex").exists()
    run(tmp_path, EXACT)
    assert not list(tmp_path.glob("figures/sensitivity.*")) and holds(tmp_path, mine)
    assert "sensitivity" not in (tmp_path / "figures/generated.txt").read_text()


@pytest.mark.parametrize("same_folder", [True, False])
def test_older_tables_that_are_copied_in_are_replaced(tmp_path, same_folder):
    study = tmp_path / "study"
    run(other := study if same_folder else tmp_path / "other", VARIED)
    older = shutil.copytree(other / "figures", tmp_path / "older")
    run(study, EXACT)
    right = table_texts(study)
    shutil.copytree(older, study / "figures", dirs_exist_ok=True)
    assert run(study, EXACT) == [] and table_texts(study) == right


def test_an_edited_table_is_kept_before_it_is_replaced(tmp_path):
    run(tmp_path, EXACT)
    edited = (tmp_path / "figures/fits.csv").read_bytes() + b"my own row\n"
    put(tmp_path, {"fits.csv": edited})
    work(session := opened(tmp_path, EXACT))
    [copy] = tmp_path.glob("results/replaced/*/*")
    assert copy.read_bytes() == edited and "other versions of fits.csv. They are kept" in session.replaced()


def test_the_list_is_the_same_wherever_it_is_made_and_a_clone_can_use_it(tmp_path):
    run(tmp_path / "first", EXACT)
    shutil.copytree(tmp_path / "first/figures", tmp_path / "clone/figures")
    assert "estimate" in run(tmp_path / "clone", EXACT)
    assert holds(tmp_path / "clone", {path.name: path.read_bytes() for path in tmp_path.glob("first/figures/*")})


def test_a_folder_of_the_first_release_is_taken_over(tmp_path):
    header = b"experiment,algorithm,engine,topology,weights,n,gap,transient_time,ci_low,ci_high,status\n"
    tables = {f"{name}.{form}": header for name in ("transient_times", "fits") for form in ("csv", "md", "tex")}
    figures = {f"{name}.{form}": UNDATED_PDF for name in ("law", "errors_removed") for form in ("png", "pdf")}
    mine = {"errors_mine.png": b"\x89PNG", "errors_mine.pdf": DATED_PDF, "sensitivity.csv": header}
    put(tmp_path, tables | figures | mine | {"report.html": b"<!DOCTYPE html>", "findings.md": b"- It holds."})
    run(tmp_path, EXACT)
    assert "1360" in table_texts(tmp_path)["transient_times.csv"]
    assert holds(tmp_path, mine) and not list(tmp_path.glob("figures/errors_removed.*"))
    assert opened(tmp_path, EXACT).outdated("draw/law")
