import shutil

import pytest

from dsgd_transient.errors import InputError
from dsgd_transient.pipeline.outputs import Outputs


def put(folder, files):
    (folder / "figures").mkdir(exist_ok=True)
    for name, content in files.items():
        (folder / "figures" / name).write_bytes(content)


def write(folder, files):
    for name, content in files.items():
        Outputs(folder).write(folder / "figures" / name, content)


def held(folder):
    return {path.name: path.read_bytes() for path in folder.glob("figures/*") if path.name != "generated.txt"}


def copies(folder):
    return [path.read_bytes() for path in folder.glob("results/replaced/*/*")]


@pytest.mark.parametrize("name", ["fits.csv", "generated.txt"])
def test_a_users_file_is_refused_before_the_run_and_during_it(tmp_path, name):
    put(tmp_path, {name: b"mine"})
    with pytest.raises(InputError, match=f"did not write .*figures/{name}"):
        Outputs(tmp_path).require_free([tmp_path / "figures/fits.csv"])
    with pytest.raises(InputError, match=f"did not write .*figures/{name}"):
        write(tmp_path, {"fits.csv": b"ours"})
    assert (tmp_path / "figures" / name).read_bytes() == b"mine"


def test_stale_outputs_go_and_the_users_files_stay(tmp_path):
    write(tmp_path, {"fits.csv": b"1", "sensitivity.csv": b"2", "law.png": b"3"})
    put(tmp_path, {"notes.md": b"mine", "copy.csv": b"2", "law.png": b"retouched"})
    Outputs(tmp_path).remove_stale(tmp_path / "figures", ["fits.csv"])
    assert held(tmp_path) == {"fits.csv": b"1", "notes.md": b"mine", "copy.csv": b"2"}
    assert (tmp_path / "figures/generated.txt").read_text().splitlines()[1:] == ["fits.csv"]
    assert copies(tmp_path) == [b"retouched"]


def test_a_list_cannot_name_a_file_outside_its_folder(tmp_path):
    write(tmp_path, {"fits.csv": b"1"})
    (tmp_path / "thesis.tex").write_text("mine")
    with (tmp_path / "figures/generated.txt").open("a") as file:
        file.write("../thesis.tex\n")
    Outputs(tmp_path).remove_stale(tmp_path / "figures", [])
    assert (tmp_path / "thesis.tex").exists()


def test_only_an_edited_table_is_kept_before_it_is_replaced(tmp_path):
    write(tmp_path, {"fits.csv": b"first", "orders.csv": b"first"})
    put(tmp_path, {"fits.csv": b"edited"})
    assert [Outputs(tmp_path).altered(tmp_path / "figures" / name) for name in ("fits.csv", "orders.csv")] == [1, 0]
    write(tmp_path, {"fits.csv": b"second", "orders.csv": b"second"})
    assert copies(tmp_path) == [b"edited"] and set(held(tmp_path).values()) == {b"second"}


def test_a_clone_takes_over_the_listed_files_and_keeps_those_that_differ(tmp_path):
    write(tmp_path / "first", {"fits.csv": b"same", "law.png": b"theirs"})
    clone = shutil.copytree(tmp_path / "first/figures", tmp_path / "clone/figures").parent
    write(clone, {"fits.csv": b"same", "law.png": b"ours"})
    assert copies(clone) == [b"theirs"] and held(clone) == {"fits.csv": b"same", "law.png": b"ours"}
