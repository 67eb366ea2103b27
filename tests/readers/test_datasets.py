import bz2
import gzip

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat
from scipy.sparse import csr_array
from sklearn.datasets import dump_svmlight_file, load_digits

import dsgd_transient as dt
from dsgd_transient.errors import InputError
from dsgd_transient.problems.instance import dense
from dsgd_transient.readers import labelled

FEATURES = [[1.5, 0], [-2, 255], [0.25, 3]]
LABELS = [1, 0, 1]


@pytest.fixture
def load(tmp_path):
    def load(content, label=None, classes=None, name="rows", **more):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return dt.Logistic(data=path, label=label, classes=classes, **more).dataset

    return load


@pytest.mark.parametrize(("classes", "first", "second"), [(None, 1, 2), ([8, "3"], 8, 3)])
def test_digits_are_scikit_learns(classes, first, second):
    features, digits = load_digits(return_X_y=True)
    kept = np.isin(digits, [first, second])
    data = dt.Logistic(classes=classes).dataset
    assert (data.features == features[kept]).all()
    assert (data.labels == (digits[kept] == second)).all()
    assert data.summary == f"digits: {kept.sum()} rows, 64 features, classes {first} and {second}"
    assert (dt.Softmax().dataset.labels == digits).all()


@pytest.mark.parametrize(("label", "classes", "cause"), [("digit", None, "Set `data`"), (None, [1, 10], "label '10'")])
def test_refused_digits(label, classes, cause):
    with pytest.raises(InputError, match=cause):
        _ = dt.Logistic(label=label, classes=classes).dataset


FILES = {
    "clean": "a,b,label\n1.5,0,1\n-2,255,0\n0.25,3,1\n",
    "spreadsheet": "\ufeffa;b;Label;;\r\n1,5;0;1;;\r\n;;;;\r\n-2;255;0;;\r\n0,25;3;1;;\r\n;;;;\r\n",
    "separator hint": "sep=;\na;b;y\n1,5;0;1\n-2;255;0\n0,25;3;1\n",
    "tabs": "y\tmass, kg\tb\n1\t1,5\t0\n0\t-2\t255\n1\t0,25\t3\n",
    "quotes": '"a","wrapped\nname","y"\n"1,5","0","1"\n"-2","255","0"\n"0,25","3","1"\n',
    "padding": " a , class , b \r 1.5 , dog , 0 \r -2 , cat , 255 \r 0.25 , Dog , 3 ",
    "comments": "# exported\na b y\n1.5 0 1\n\n# checked\n-2 255 -1\n2.5E-01 3 +1.0\n",
    "index": ",Unnamed: 0,a,b,target\n0,0,1.5,0,10\n1,1,-2,255,9\n2,2,0.25,3,10\n",
    "empty columns": ",,a,,b,y\n,,1.5,,0,1\n,,-2,,255,0\n,,0.25,,3,1\n",
    "legacy code page": "größe,b,y\n1.5,0,1\n-2,255,0\n0.25,3,1\n".encode("cp1252"),
    "LIBSVM": "+1 1:1.5 \n-1 1:-2 2:255 # note\n1 qid:4 1:0.25 2:3\n",
    "LIBSVM with text labels": "spam 1:1.5\nham 1:-2 2:255\nspam 1:0.25 2:3\n",
    "LIBSVM out of order": "1 1:1.5\n0 2:255 1:-2\n1 2:3 1:0.25\n",
    "LIBSVM from zero": "\ufeff2 0:1.5\r\n1 0:-2 1:255\r\n2 0:0.25 1:3\r\n",
}


@pytest.mark.parametrize("content", FILES.values(), ids=FILES)
def test_every_form_gives_the_same_data(load, content):
    data = load(content)
    assert (dense(data.features).tolist(), data.labels.tolist()) == (FEATURES, LABELS)
    assert data.features.dtype == np.float64


@pytest.mark.parametrize(
    ("content", "label"),
    [
        ("1,1.5,0\n0,-2,255\n1,0.25,3\n", "first"),
        ("1.5,0,y\n-2,255,n\n0.25,3,y\n", "last"),
        ("a,b,c\n1.5,0,1\n-2,255,0\n0.25,3,1\n", "last"),
        ("0,1,2\n1.5,0,1\n-2,255,0\n0.25,3,1\n", "2"),
        ("y,Digit ,last\n1.5,1,0\n-2,0,255\n0.25,1,3\n", "digit"),
    ],
)
def test_choosing_the_label(load, content, label):
    data = load(content, label)
    assert (dense(data.features).tolist(), data.labels.tolist()) == (FEATURES, LABELS)


@pytest.mark.parametrize(
    ("labels", "classes", "names"),
    [
        ("1.0 7.0 2.0", [2, "1"], ("2", "1")),
        ("Cat emu Dog", ["dog", "cat"], ("Dog", "Cat")),
        ("NA AS EU", ["EU", "NA"], ("EU", "NA")),
    ],
)
def test_the_second_class_is_positive_and_others_are_dropped(load, labels, classes, names):
    data = load("a,y\n" + "".join(f"{row},{label}\n" for row, label in enumerate(labels.split())), None, classes)
    assert (data.features.tolist(), data.labels.tolist(), data.classes) == ([[0], [2]], [1, 0], names)


@pytest.mark.parametrize(
    ("content", "label", "classes", "cause"),
    [
        ("", None, None, "empty"),
        (bytes(range(256)), None, None, "not UTF-8 text"),
        ("a,y\n", None, None, "no rows"),
        ("y\n0\n1\n", None, None, "0 features"),
        ("a,digit\n1,0\n", None, None, "Set `label`.*a, digit"),
        ("a,digit\n1,0\n", "digits", None, "no column is called 'digits'.*a, digit"),
        ("y,class\n1,0\n", None, None, "y, class could each be"),
        ("5,1,0\n3,2,1\n", "1", None, "first row holds numbers"),
        ("5,1,y\n3,2,n\n3,2,y\n", None, None, "line 3 repeats 'y'"),
        ("a,y\n1,0\n2,1\n3,2\n", None, None, "the labels are 0, 1, 2. Choose two"),
        ("a,y\n1,0\n2,0\n", None, None, "Two are needed"),
        ("a,y\n1,0\n2,1\n", "a", [0, 1], "there is no label '0', only 1, 2"),
        ("a,y\n1,0\n2,1\n", None, [1, 1.0], "different labels"),
        ("1,0.5,0\n2,0.2,0\n3,1.5,1\n4,2.5,1\n", "last", None, "column '1' looks like an identifier.*`ignore`"),
        ("400,410,kind\n" + "1,2,a\n3,4,b\n" * 6, "last", ["a", "b"], "first row alone has the label 'kind'"),
        ("a,b,y\n1,2,0\n\n3,,1\n", None, None, "line 4, column 'b' has a missing value"),
        ("y,a,b\n0,1,2\n1,3\n", None, None, "line 3, column 'b' has a missing value"),
        ("a,y\n1,0\n#N/A,1\n", None, None, "line 3, column 'a' has a missing value"),
        ("a,y\n1,0\nNaN,1\n", None, None, "line 3, column 'a' has a missing value"),
        ("a,y\n1,0\n2,\n3,1\n", None, [0, 1], "line 3 has a missing label"),
        ("a,y\n1,0\n1e999,1\n", None, None, "line 3, column 'a' holds 'inf'"),
        ("a,y\n1,0\n1,5,1\n", None, None, "line 3 has more cells than the header"),
        ("a,,y\n1,2,0\n", None, None, "column 2 has values but no name"),
        ("a;y\n1,5;1.234\n2;1\n", None, None, "decimal mark is unclear"),
        ('a,y\n1,0\n2,1\n3,"1\n4,0\n', None, [0, 1], "line 4"),
        ('a,y\n"1,234",0\n5,1\n', None, None, "decimal mark is unclear from '1,234' in line 2"),
        ("a;y\n1.234;0\n1,5;1\n", None, None, "decimal mark is unclear"),
        ("1 1:2\n-1 1:x\n", None, None, "line 2 is not LIBSVM.*'x'"),
        ("1 1:2\n-1 3:nan\n", None, None, "line 2, column 3 is not a finite number"),
        ("1 1:2\n-1 1:2 3\n", None, None, "line 2.*not LIBSVM"),
        ("# note\n1 1:2\n\n1:2 2:1\n0 1:1\n", None, None, "line 4 is not LIBSVM"),
        ("1,2 1:2\n", None, None, "line 1.*not LIBSVM"),
        ("1 1:2 1:3\n", None, None, "line 1.*sorted and unique"),
        ("1 1000000000:1\n", None, None, "1,000,000,000 features"),
        pytest.param("y" + ",a" * 16_001 + "\n", None, None, "16,001 features", id="wide"),
    ],
)
def test_refusals(load, tmp_path, content, label, classes, cause):
    with pytest.raises(InputError, match=cause) as caught:
        load(content, label, classes)
    assert str(caught.value).startswith(f"{tmp_path / 'rows'}: ")


def test_the_cell_limit_counts_kept_rows(load, monkeypatch):
    content = "a,b,y\n1,2,0\n3,4,1\n5,6,2\n7,8,2\n"
    monkeypatch.setattr(labelled, "MAX_CELLS", 4)
    assert load(content, None, [0, 1]).features.shape == (2, 2)
    with pytest.raises(InputError, match="limit is 4 values"):
        load(content, None, [0, 2])


@pytest.mark.parametrize("seed", range(5))
def test_what_libraries_write_comes_back(tmp_path, seed):
    generator = np.random.default_rng(seed)
    features = generator.normal(size=(40, 6)) * 10.0 ** generator.integers(-6, 6, 6) * (generator.random((40, 6)) < 0.6)
    labels = generator.integers(3, size=40)
    table = pd.DataFrame(features)
    table.insert(seed, "label", labels)
    table.to_csv(tmp_path / "points.csv")
    table.to_csv(tmp_path / "commas.csv", sep=";", decimal=",", index=False, encoding="utf-8-sig")
    dump_svmlight_file(features, labels, str(tmp_path / "sparse"), zero_based=bool(seed % 2), comment="rows")
    table.to_csv(tmp_path / "packed.csv.xz", index=False)
    table.to_excel(tmp_path / "book.xlsx")
    np.savez(tmp_path / "arrays.npz", X=features, y=labels)
    savemat(tmp_path / "arrays.mat", {"A": csr_array(features), "labels": labels})
    in_memory = [table, (features, labels), (csr_array(features), list(labels)), (pd.DataFrame(features), table.label)]
    for source in [*tmp_path.iterdir(), *in_memory]:
        data = dt.Logistic(data=source, classes=[2, 0]).dataset
        np.testing.assert_allclose(dense(data.features), features[labels != 1], rtol=1e-15)
        assert (data.labels == (labels[labels != 1] == 0)).all()


@pytest.mark.parametrize(("suffix", "pack"), [(".gz", gzip.compress), (".bz2", bz2.compress)])
@pytest.mark.parametrize("form", ["clean", "LIBSVM"])
def test_compressed_files(load, suffix, pack, form):
    assert dense(load(pack(FILES[form].encode()), name="rows" + suffix).features).tolist() == FEATURES


@pytest.mark.parametrize("name", ["id", "ID", "PassengerId", "user_id", "Sample ID", "id_number", "index", "#"])
def test_a_column_named_as_an_identifier_is_left_out_unless_it_is_kept(load, name):
    content = f"a,{name},b,y\n1.5,77,0,1\n-2,12,255,0\n0.25,77,3,1\n"
    assert load(content).features.tolist() == FEATURES
    assert load(content).summary == f"rows: 3 rows, 2 features, classes 0 and 1; left out {name}"
    assert load(content, keep=[name]).features[:, 1].tolist() == [77, 12, 77]


@pytest.mark.parametrize("name", ["acid", "grid", "humid", "idle", "width", "refractive index", "COVID"])
def test_other_names_are_features(load, name):
    assert load(f"a,{name},y\n1.5,0,1\n-2,255,0\n0.25,3,1\n").features.tolist() == FEATURES


@pytest.mark.parametrize(
    ("position", "numbers"),
    [(0, np.arange(50)), (1, np.arange(50) * 7 % 50), (1, np.arange(50) ** 2), (0, np.arange(50) ** 3 % 1013)],
)
def test_a_column_that_holds_identifiers_is_asked_about(position, numbers):
    table = pd.DataFrame({"a": np.sin(np.arange(50)), "y": np.arange(50) % 2})
    table.insert(position, "code", numbers)
    with pytest.raises(InputError, match="'code' looks like an identifier"):
        _ = dt.Logistic(data=table).dataset
    assert dt.Logistic(data=table, ignore="code").dataset.features.shape == (50, 1)
    assert dt.Logistic(data=table, keep="code").dataset.features.shape == (50, 2)


def test_ignored_columns_may_hold_anything(load):
    assert load("1.5,red,0,1\n-2,,255,0\n0.25,?,3,1\n", "last", ignore=[2]).features.tolist() == FEATURES
    with pytest.raises(InputError, match="there is no column 'town', only a, b, label"):
        load(FILES["clean"], ignore=["town"])


def test_numeric_labels(tmp_path):
    path = tmp_path / "houses.csv"
    path.write_text("rooms;price\n3;1,5\n2;-20\n3;1e3\n")
    data = dt.LeastSquares(data=path, label="price").dataset
    assert data.labels.tolist() == [1.5, -20, 1000]
    assert data.summary == "houses.csv: 3 rows, 1 feature, labels from -20 to 1000"


@pytest.mark.parametrize(
    ("problem", "data", "cause"),
    [
        (dt.LeastSquares, (FEATURES, ["1", "dear", "3"]), "'dear' is not a number"),
        (dt.LeastSquares, (FEATURES, [1, np.nan, 3]), "row 2 has a missing label"),
        (dt.Softmax, (FEATURES, ["a", "b", None]), "row 3 has a missing label"),
        (dt.Softmax, (np.ones((30, 2)), np.linspace(0, 1, 30)), "use least_squares"),
        (dt.Softmax, (FEATURES, [0, 1]), "one label for each row"),
        (dt.Softmax, ([[1, 2], [3]], [0, 1]), "rows of one length"),
        (dt.Softmax, ([[1, 2], [3, np.inf]], [0, 1]), "row 2, column 2 holds 'inf'"),
        (dt.Softmax, pd.DataFrame({"day": pd.date_range("2020", periods=4), "y": [0, 1] * 2}), "own in day"),
        (dt.Softmax, pd.DataFrame({"a": ["1,234", "5"], "y": [0, 1]}), "decimal points"),
        (dt.Softmax, pd.DataFrame({"a": pd.array([1, None]), "y": [0, 1]}), "row 2, column 'a' has a missing value"),
    ],
)
def test_refusals_from_python(problem, data, cause):
    with pytest.raises(InputError, match=cause):
        _ = problem(data=data).dataset


def test_pickled_arrays_are_refused(tmp_path):
    np.savez(tmp_path / "rows.npz", X=np.array(FEATURES, object), y=LABELS)
    with pytest.raises(InputError, match="array of numbers"):
        _ = dt.Logistic(data=tmp_path / "rows.npz").dataset


FRAME = pd.DataFrame(FEATURES, columns=["a", "b"], index=[7, 3, 9]).assign(label=LABELS)
ARFF = "@relation r\n@attribute a numeric\n@attribute b real\n@attribute class {0,1}\n@data\n"


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("rows.parquet", FRAME.to_parquet(), {}),
        ("rows.arff", ARFF + FRAME.to_csv(header=False, index=False), {}),
        ("rows.csv", FRAME.assign(__index_level_0__=FRAME.index).to_csv(index=False), {}),
        ("rows.csv", "1.5,0,'1'\n-2,255,'-1'\n0.25,3,'1'\n", {"label": "last", "classes": [-1, 1]}),
    ],
    ids=["parquet", "arff", "pandas' index", "quoted labels"],
)
def test_further_forms_give_the_same_rows(load, name, content, options):
    data = load(content, name=name, **options)
    assert (dense(data.features).tolist(), data.labels.tolist()) == (FEATURES, LABELS)


def test_a_workbooks_sheet_is_chosen_by_its_name(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "rows.xlsx") as book:
        pd.DataFrame({"note": ["measured in spring"]}).to_excel(book, sheet_name="notes")
        FRAME.to_excel(book, sheet_name="2024", index=False)
    assert dt.Logistic(data=path, sheet=2024).dataset.features.tolist() == FEATURES
    for options, cause in (({}, r"\(notes, 2024\).*`sheet`"), ({"sheet": "rows"}, "only notes, 2024")):
        with pytest.raises(InputError, match=cause):
            _ = dt.Logistic(data=path, **options).dataset
    with pytest.raises(InputError, match="no workbook"):
        _ = dt.Logistic(sheet="rows").dataset


def test_text_columns_become_indicators_and_the_summary_says_so(load):
    data = load("soil,mass,label\nclay,0.5,0\nSand ,1.5,1\nsand,2.5,1\nclay,0.25,0\n")
    assert data.features.tolist() == [[0.5, 1, 0], [1.5, 0, 1], [2.5, 0, 1], [0.25, 1, 0]]
    assert "3 features" in data.summary and "text as 2 indicator features: soil" in data.summary


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["1.5", "2.5", "1.5x", "2.5"], "'1.5x', not a finite number"),
        (["Ann", "Bo", "Cy", "Di"], "text of their own in x"),
        (["clay", "", "clay", "sand"], "line 3, column 'x' has a missing value"),
    ],
)
def test_a_slip_a_name_or_a_gap_is_no_category(load, cells, cause):
    with pytest.raises(InputError, match=cause):
        load("x,label\n" + "".join(f"{cell},{row % 2}\n" for row, cell in enumerate(cells)))
