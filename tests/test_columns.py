"""Text, dates, identifiers and gaps, in every kind of file and in memory."""

import gzip
import re
import shlex
import tracemalloc

import numpy as np
import pandas as pd
import pytest

from sgec.data.tables import read_inputs, read_table
from sgec.errors import DataError, SettingsError

FRAME = pd.DataFrame(
    {
        "Id": range(1, 13),
        "sold": pd.date_range("2024-02-27", periods=12),
        "note": [f"note number {number}" for number in range(12)],
        "colour": ["grün", "red", "blue"] * 4,
        "size": np.arange(12) ** 2 / 8,
        "new": [True, False] * 6,
        "price": np.arange(12) * 1.5,
    }
)
WRITERS = {
    "t.csv": lambda frame, path: frame.to_csv(path, index=False),
    "excel.csv": lambda frame, path: frame.to_csv(path, index=False, sep=";", decimal=",", encoding="cp1252"),
    "t.txt": lambda frame, path: frame.to_csv(path, index=False, sep="\t", encoding="utf-16"),
    "t.csv.gz": lambda frame, path: frame.to_csv(path, index=False),
    "t.xlsx": lambda frame, path: frame.to_excel(path, index=False, startrow=2, startcol=1),
    "t.parquet": lambda frame, path: frame.to_parquet(path),
}


@pytest.fixture(params=[*WRITERS, "frame", "categories"])
def saved(request, tmp_path):
    def save(frame):
        if request.param not in WRITERS:
            return frame if request.param == "frame" else frame.astype({"colour": "category"})
        WRITERS[request.param](frame, tmp_path / request.param)
        return tmp_path / request.param

    return save


def csv_file(tmp_path, text):
    (tmp_path / "t.csv").write_text(text)
    return tmp_path / "t.csv"


def test_columns_as_they_come(saved, caplog):
    table = read_table(saved(FRAME))
    assert table.names == ("colour", "size", "new") and table.schema.categories == {"blue": 0, "grün": 1, "red": 2}
    assert table.x.tolist() == np.column_stack([[1, 2, 0] * 4, FRAME["size"], FRAME.new]).tolist()
    assert table.y.tolist() == FRAME.price.tolist()
    assert caplog.messages == [
        "Left out: Id (numbers the rows), sold (dates), note (12 different texts). To use one, add it: --inputs +Id"
    ]


def test_what_was_left_out_can_be_brought_back(saved, caplog):
    table = read_table(saved(FRAME), inputs="+Id,sold", ignore="new")
    assert table.names == ("Id", "sold", "colour", "size") and table.x[:, 1].tolist() == list(range(12))
    assert "sold is taken as a number: the days since 2024-02-27." in caplog.messages
    assert read_table(saved(FRAME), inputs=["size", "note"]).names == ("size", "note")


def test_further_rows_are_read_as_training_was(saved, caplog):
    table = read_table(FRAME, inputs="colour,sold,size")
    new = pd.DataFrame({"size": [1.0, None, 3.0], "colour": ["red", "pink", None], "sold": FRAME.sold[9:].tolist()})
    x, fault = read_inputs(saved(new), table.schema)
    np.testing.assert_array_equal(x, [[2, 9, 1], [-1, 10, np.nan], [np.nan, 11, 3]])
    assert "size" in fault and "in 1 row, colour is a category that training never saw ('pink')" in caplog.text


def test_the_advice_on_missing_cells_works(saved):
    frame = FRAME.assign(deck=["A", "B"] * 2 + [None] * 8, age=[None] + [3.5] * 11)
    with pytest.raises(DataError, match=r"9 of 12 rows have .* in deck \(8\), age \(1\)") as error:
        read_table(saved(frame), target="price")
    assert "--drop-missing keeps the other 3; --ignore deck --drop-missing keeps 11." in str(error.value)
    assert len(read_table(saved(frame), target="price", drop_missing=True).y) == 3
    assert len(read_table(saved(frame), target="price", ignore="deck", drop_missing=True).y) == 11


def test_dropping_rows_is_not_advised_if_none_would_be_left(tmp_path):
    path = csv_file(tmp_path, "list price,a,y\n$5,1,2\n$6,3,4\n")
    with pytest.raises(DataError, match=r"'\$5' is not a finite number") as error:
        read_table(path)
    assert "--drop-missing" not in str(error.value)
    ignored = shlex.split(re.search("--ignore (.*) keeps all", str(error.value))[1])
    assert read_table(path, ignore=ignored).names == ("a",)


def test_dropped_test_rows_are_counted(tmp_path, caplog):
    table = read_table(FRAME[["size", "price"]])
    assert len(read_table(csv_file(tmp_path, "size,price\n1,2\n,3\n4,5\n"), like=table, drop_missing=True).y) == 2
    assert "t.csv: leaving out 1 of 3 rows, for missing cells in size (1)." in caplog.text


@pytest.mark.parametrize(
    "name, values, is_kept",
    [
        ("n", range(8), False),
        ("customer_id", [7, 3, 9, 21, 4, 5, 80, 2], False),
        ("PassengerId", range(892, 900), False),
        ("year", range(2000, 2008), True),
        ("acid", [7, 3, 9, 21, 4, 5, 80, 2], True),
        ("store_id", [1, 2] * 4, True),
        ("blank", [None] * 8, False),
    ],
)
def test_columns_that_only_number_the_rows(name, values, is_kept):
    frame = pd.DataFrame({name: values, "a": np.arange(8) / 3, "y": np.arange(8) / 7})
    assert (name in read_table(frame).names) == is_kept


def test_the_only_input_is_kept():
    assert read_table(FRAME[["Id", "price"]]).names == ("Id",)
    assert read_table(FRAME[["sold", "price"]]).names == ("sold",)
    with pytest.raises(DataError, match=r"no column can be an input.*\+note"):
        read_table(FRAME[["note", "price"]])


@pytest.mark.parametrize(
    "form",
    ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d-%b-%Y", '"%B %d, %Y"', "%Y-%m-%dT%H:%M:%SZ", "%m/%d/%Y %H:%M"],
)
def test_dates_in_their_usual_spellings(tmp_path, form):
    text = "".join(f"{day:{form}},1,2\n" for day in FRAME.sold)
    assert read_table(csv_file(tmp_path, "at,a,y\n" + text)).names == ("a",)
    table = read_table(tmp_path / "t.csv", inputs="at")
    assert table.x[:, 0].tolist() == list(range(12))
    later, _ = read_inputs(csv_file(tmp_path, f"at\n{FRAME.sold[4]:{form}}\n"), table.schema)  # 2 March
    assert later.tolist() == [[4]]


def test_an_ambiguous_date_matters_only_if_it_is_used(tmp_path):
    path = csv_file(tmp_path, "at,a,y\n01/02/2024,1,2\n03/04/2024,3,4\n")
    assert read_table(path).names == ("a",)
    with pytest.raises(DataError, match="'01/02/2024' could have the day or the month first"):
        read_table(path, inputs="at")


def test_roles():
    table = read_table(FRAME, target=["price", "size"], weight="Id")
    assert (table.names, table.y.shape, table.weights.tolist()) == (("colour", "new"), (12, 2), list(range(1, 13)))
    assert read_table(FRAME, ignore="price").target_name == "new"
    assert read_table(FRAME.rename(columns={"size": "a, m"}), inputs="a, m,new").names == ("a, m", "new")
    with pytest.raises(SettingsError, match="both a target and an input"):
        read_table(FRAME, target="price", inputs="size,price")
    with pytest.raises(DataError, match="Did you mean 'colour'"):
        read_table(FRAME, ignore="color")


def test_every_row_is_kept_for_predicting(tmp_path):
    schema = read_table(FRAME, inputs="size,new").schema
    for text in ("size,new\n1,1\n,\n3,0\n", 'size\n1\n""\n3\n', "size\n1\n\n3\n", "1,1\n?,0\n3,0\n"):
        np.testing.assert_array_equal(read_inputs(csv_file(tmp_path, text), schema, [0])[0][:, 0], [1, np.nan, 3])


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet", "t.csv.gz"])
def test_a_damaged_file_is_reported(tmp_path, name):
    (tmp_path / name).write_bytes(gzip.compress(b"a,b\n1,2\n" * 50)[:-12])
    with pytest.raises(DataError, match=name):
        read_table(tmp_path / name)


def test_a_text_column_takes_the_memory_of_a_number(tmp_path, monkeypatch):
    monkeypatch.setattr("sgec.data.blocks._BLOCK_BYTES", 100_000)
    monkeypatch.setattr("sgec.data.gaps._BLOCK_CELLS", 20_000)
    rows = "".join(f"city {number % 50},1.5,2,3,4,5,6,7,8,{number % 7}\n" for number in range(1000))
    path = csv_file(tmp_path, "city,a,b,c,d,e,f,g,h,y\n" + rows * 100)
    tracemalloc.start()
    table = read_table(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert table.x.shape == (100_000, 9) and peak < 1.6 * (table.x.nbytes + table.y.nbytes)


def test_a_category_may_be_spelt_in_several_ways(caplog):
    frame = pd.DataFrame({"sex": ["Male", "MALE", "Male", "female"] * 3, "gene": ["Aa", "AA"] * 6, "y": FRAME.price})
    table = read_table(frame)
    assert [variable.values for variable in table.schema.inputs] == [("Male", "female"), ("AA", "Aa")]
    assert "'MALE' as 'Male'" in caplog.text and table.x[0, 0] == table.x[1, 0]
    assert read_inputs(frame.assign(sex="Female"), table.schema)[0][0, 0] == table.x[3, 0]


def test_a_row_of_totals_is_left_out(tmp_path, caplog):
    rows = "shop,a,y\n" + "north,1,2\nsouth,3,4\n" * 2
    assert len(read_table(csv_file(tmp_path, rows + "Total,8,12\n,,\n")).y) == 4 and "'Total'" in caplog.text
    assert len(read_table(csv_file(tmp_path, rows + "Total,8,12\n" * 2)).y) == 6
