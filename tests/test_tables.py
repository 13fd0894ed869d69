"""Tables give the same values however they were saved, or an error that names the cell."""

import os
import random
from pathlib import Path

import numpy as np
import pytest

from sgec.data import blocks
from sgec.data.tables import read_table
from sgec.errors import DataError
from sgec.files import read_text

VALUES = [[1.5, -2.0, 3.25], [1200.0, 0.5, 6.0], [7.0, 8.0, -0.125]]
BODY = "1.5,-2,3.25\n1200,0.5,6\n7,8,-0.125\n"
CLEAN = "a,b,c\n" + BODY
SPACED = BODY.replace(",", " ")
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "t.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_table(tmp_path / "t.csv", **options)

    return read


def values(table):
    return np.column_stack([table.x, table.y]).tolist()


@pytest.mark.parametrize(
    "text",
    [
        *(
            CLEAN.replace(",", separator)
            for separator in (",", ", ", ";", ":", " : ", "\t", " \t", "\t\t", " ", "   ", "|", "\xa0")
        ),
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r", ",\n", "\n\n", "\n,,\n", "\n  \n", "\n# a note\n")),
        CLEAN.strip(),
        CLEAN.encode("utf-16"),
        ("Größe in €\n" + EUROPEAN).encode("cp1252"),
        "\ufeff" + EUROPEAN,
        EUROPEAN.replace(";", "\t"),
        EUROPEAN.replace(";", " "),
        EUROPEAN.replace("1200", "1.200,00"),
        EUROPEAN.replace("1200", "1\xa0200"),
        'a,b,c\n"1,5",-2,"3,25"\n1200,"0,5",6\n7,8,"-0,125"\n',
        CLEAN.replace("1200", '"1,200"'),
        CLEAN.replace("1200", "+1.2E3").replace("-", "−"),
        '"' + CLEAN.replace(",", '","').replace("\n", '"\n"')[:-1],
        "# a b c\n" + SPACED,
        "#a,b,c\n" + BODY,
        "######\n" + CLEAN + "######\n#done!\n",
        "a b c\n" + BODY.replace(",", "\t"),
        "# a b c\n" + BODY,
        "# made in May\n# a b c\n" + SPACED,
        "  a  b  c\n" + "".join(f"  {line} \n" for line in SPACED.splitlines()),
        "Results\n" + CLEAN,
        "Results of May, 2020\n\n" + CLEAN,
        "Results,,\n,,\n" + CLEAN,
        "Results of May\na b c\n" + SPACED,
        "Rows,3\nBy,me\n" + CLEAN,
        "sep=,\n" + CLEAN,
        "a,b,c\n(m),kg,s\n" + BODY,
        "inputs,,output\n" + CLEAN,
        "a,b,c,\n" + BODY,
        "a,b,c\n" + BODY.replace("\n", ",\n"),
        CLEAN.replace("6\n", "6,,\n"),
        ",a,b,c\n0,1.5,-2,3.25\n1,1200,0.5,6\n2,7,8,-0.125\n",
        '"a" "b" "c"\n"1" 1.5 -2 3.25\n"2" 1200 0.5 6\n"3" 7 8 -0.125\n',
    ],
)
def test_forms_with_a_header(read, text):
    table = read(text)
    assert (values(table), table.names, table.target_name) == (VALUES, ("a", "b"), "c")


@pytest.mark.parametrize(
    "text",
    [BODY, "\ufeff" + BODY, SPACED, "Results\n" + BODY, "# 1,2,3\n" + BODY, "Results in May 2020 by me\n" + SPACED],
)
def test_a_first_row_of_numbers_is_data(read, text):
    table = read(text)
    assert (values(table), table.names, table.target_name) == (VALUES, ("x0", "x1"), "y")


@pytest.mark.parametrize(
    "text, names",
    [
        ('"a, m","b\nnet",c\n' + BODY, ("a, m", "b net")),
        ("a one  b two  c\n" + SPACED, ("a one", "b two")),
        ("age,2020,c\n" + BODY, ("age", "2020")),
        ("# 400,402,c\n" + BODY, ("400", "402")),
        ("0,1,c\n" + BODY, ("0", "1")),
        ("m,s,g\n" + BODY, ("m", "s")),
    ],
)
def test_names(read, text, names):
    table = read(text)
    assert (values(table), table.names) == (VALUES, names)


@pytest.mark.parametrize("target", ["a", "A", 0, "0", -3])
def test_target_by_name_or_position(read, target):
    table = read(CLEAN, target=target)
    assert (table.names, table.y.tolist(), table.x[0].tolist()) == (("b", "c"), [1.5, 1200, 7], [-2, 3.25])


def test_classes(read):
    table = read("Iris b,1,2\n Iris a ,3,4\n?,0,0\nIris b,5,6\n", target=0, drop_missing=True)
    assert (table.labels, table.y.tolist(), table.dropped) == (("Iris a", "Iris b"), [1, 0, 1], 1)


def test_truth_table(read):
    table = read("p,q,out\nTrue,False,TRUE\nfalse,true,FALSE\n")
    assert values(table) == [[1, 0, 1], [0, 1, 0]]


def test_test_file_follows_the_training_table(read):
    train = read("kind,a,b\nno,1,2\nyes,3,4\n", target="kind")
    for text in ("B,note,kind,a\n6,fine,yes,5\n", "Yes,5,6\n"):
        test = read(text, like=train)
        assert (values(test), test.labels, test.names) == ([[5, 6, 1]], ("no", "yes"), ("a", "b"))
    for text, message in [
        ("kind,a,z\nno,1,2", "'b' is missing"),
        ("maybe,1,2", "'maybe' is not"),
        ("1,2", "2 columns"),
    ]:
        with pytest.raises(DataError, match=message):
            read(text, like=train)


@pytest.mark.parametrize(
    "cell", ["", "?", "NaN", "inf", "1e999", "n/a", "#DIV/0!", "#¡NUM!", "####", "abc", "1_0", "5%", "0x10"]
)
@pytest.mark.parametrize("row", [0, 1])
@pytest.mark.parametrize("column", [0, 2])
def test_bad_cell_is_reported_or_dropped(read, cell, row, column):
    cells = [line.split(",") for line in BODY.split()]
    cells[row][column] = cell
    text = "a,b,c\n" + "\n".join(map(",".join, cells))
    with pytest.raises(
        DataError, match=rf"line {row + 2} \(data row {row + 1}\), column {column + 1} .*--drop-missing"
    ):
        read(text)
    table = read(text, drop_missing=True)
    assert (values(table), table.dropped) == (VALUES[:row] + VALUES[row + 1 :], 1)


@pytest.mark.parametrize(
    "text, options, message",
    [
        ("", {}, "is empty"),
        ("a,b,c\n", {}, "no rows"),
        ("a\n1\n2\n", {}, "two or more columns"),
        (CLEAN + "1,2\n", {}, "line 5 .*has 2 cells"),
        ("1,2\n" + BODY, {}, "line 1 .*has 2 cells"),
        ("abc,2,3\n" + BODY, {}, "line 1 .*'abc'"),
        ("a,b,c\nabc,def,3\n" + BODY, {}, "line 2 .*'abc'"),
        ("a,b,c\n1,2,3,4\n" + BODY, {"drop_missing": True}, "line 2: this row has 4 cells"),
        ("a,b\n1,5,2,5\n3,5,4,5\n", {}, "header has 2 names"),
        (CLEAN + '1,"2,3\n4,5,6\n', {}, "line 5: a quote"),
        ("a;b\n1,234;5\n2,500;6\n", {"drop_missing": True}, "line 2 .*'1,234' could be"),
        ("a;b\n12.000;5\n900;6\n", {}, "'12.000' could be"),
        ("a,b\n1,$5\n2,$6\n", {}, "'\\$5' is not a finite number"),
        ("a,b\n1,1.5 kg\n2,2.5 kg\n", {}, "is not a finite number"),
        ("a,b\n1,2020-01-01\n2,2020-01-02\n", {}, "holds dates.*--target"),
        ("a,b\nabc,yes\n1,no\n2,yes\n", {}, "line 2 .*'abc'"),
        ("a,b\n1,yes\n2,Yes\n3,no\n", {}, "look like one"),
        ("a,b\n1,seen\n2,seen\n", {}, "in every row"),
        ("".join(f"{n},id{n}\n" for n in range(40)), {}, "neither numbers nor classes"),
        ("a,b\n1,?\n2,?\n", {"drop_missing": True}, "no rows are left"),
        ("width,b\n1,2\n", {"target": "widht"}, "Did you mean 'width'"),
        ("a,a,b\n1,2,3\n", {"target": "a"}, "both named"),
        (CLEAN, {"target": 3}, "from 0 to 2"),
        (b"\x81\x8d\x00", {}, "not text"),
        pytest.param("1," * 600_000, {}, "limit", id="long line"),
    ],
)
def test_errors(read, text, options, message):
    with pytest.raises(DataError, match=message):
        read(text, **options)


@pytest.mark.parametrize("separator, end", [(",", "\r\n"), ("  ", "\n"), (";", "\r")])
def test_values_are_exact_across_blocks(read, monkeypatch, separator, end):
    monkeypatch.setattr(blocks, "_BLOCK_BYTES", 1001)
    rng = np.random.default_rng(1)
    expected = (rng.normal(size=(300, 4)) * 10.0 ** rng.integers(-300, 300, (300, 4))).tolist()
    text = "".join(separator.join(map(repr, row)) + end for row in expected)
    text = text.replace(".", ",") if separator == ";" else text
    assert values(read(text)) == expected
    with pytest.raises(DataError, match=r"line 301 \(data row 301\), column 2"):
        read(text + separator.join("1?34"))


def test_any_text_gives_a_table_or_a_data_error(read):
    rng = random.Random(5)
    pieces = [*',,,;\t "#\n\n\r.-?é\0', "1", "2.5", "1,234", "a", "true", "1,2\n", "3 4\n"]
    for _ in range(600):
        try:
            table = read("".join(rng.choices(pieces, k=rng.randint(0, 20))), drop_missing=rng.random() < 0.5)
        except DataError:
            continue
        assert table.x.shape == (len(table.y), len(table.names)) and np.isfinite(values(table)).all()


@pytest.mark.skipif("SGEC_CORPUS" not in os.environ, reason="SGEC_CORPUS is not set")
def test_real_tables():
    paths = [path for path in Path(os.environ["SGEC_CORPUS"]).glob("data/*") if path.name != "INDEX.tsv"]
    assert paths
    for path in paths:
        header, *body = (line.replace(",", " ").split() for line in path.read_text().strip("# \n").splitlines())
        table = read_table(path, drop_missing=True)
        assert [*table.names, table.target_name] == header
        assert values(table) == [list(map(float, row)) for row in body if row and "?" not in row]


def lines_of(rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


DECIMALS = lines_of(np.random.default_rng(0).uniform(1, 5, (30, 3)).round(3).tolist())
WHOLES = lines_of(np.random.default_rng(0).integers(1, 50, (30, 3)).tolist())


@pytest.mark.parametrize("header", ["2018,2019,2020", "400,410,420", "2020,2019,2018", "2018,2019,total"])
def test_a_series_unlike_the_rows_is_the_header(read, header):
    table = read(f"{header}\n{DECIMALS}")
    assert (len(table.y), [*table.names, table.target_name]) == (30, header.split(","))
    assert len(read(f"{header}\n{DECIMALS}", like=table).y) == 30


@pytest.mark.parametrize(
    "header, body",
    [
        ("0,1,2", WHOLES),
        ("1,2,3", WHOLES),
        ("0,1,2", DECIMALS),
        ("10,20,50", DECIMALS),
        ("400.5,402.1,407.9", DECIMALS),
    ],
)
def test_a_first_row_that_may_be_a_header_is_asked_about(read, header, body):
    with pytest.raises(DataError, match="line 1: .*--first-row header or --first-row data"):
        read(f"{header}\n{body}")
    assert read(f"{header}\n{body}", first_row="header").names == tuple(header.split(",")[:2])
    assert len(read(f"{header}\n{body}", first_row="data").y) == 31


def test_a_header_of_numbers_beside_labels(read):
    assert read(",0,1,2\n0,0.5,1.5,2.5\n1,3.5,4.5,5.5\n").x.tolist() == [[0.5, 1.5], [3.5, 4.5]]
    body = "".join(f"{'ab'[number % 2]},{line}\n" for number, line in enumerate(DECIMALS.split()))
    assert read(f"country,2018,2019,2020\n{body}").names == ("country", "2018", "2019")


def test_rows_that_only_look_like_a_header_are_data(read):
    assert read("0,1,2\n1,1.5,2.5\n2,4.5,5.5\n").y.tolist() == [2, 2.5, 5.5]
    assert len(read(lines_of([x / 2 if x else 0, np.exp(x / 2) if x else 1] for x in range(9))).y) == 9
    assert len(read(lines_of([a, b, a + b] for a in (1, 2, 3) for b in (2, 3, 4))).y) == 9


@pytest.mark.parametrize("separator", [",", " ", "\t"])
@pytest.mark.parametrize("labels", [("#red", "blue"), ("#00ff00", "#ff0000"), ("#1", "#2")])
def test_a_class_may_start_with_a_hash(read, labels, separator):
    rows = lines_of([labels[number % 2], number / 2, number**2] for number in range(8))
    table = read(f"#made in May\ntag,a,b\n{rows}#the end\n".replace(",", separator), target="tag")
    assert (table.labels, table.y.tolist()) == (labels, [0, 1] * 4)


def test_a_row_that_is_commented_out_is_mentioned(read, caplog):
    assert len(read("tag,a\nred,1\n# red,2\nblue,3\n", target="tag").y) == 2
    assert "Line 3" in caplog.text


@pytest.mark.parametrize("block", [50, 61, 4000])
def test_a_quoted_cell_may_hold_line_breaks(read, monkeypatch, block):
    monkeypatch.setattr(blocks, "_BLOCK_BYTES", block)
    rows = 'plain,1,2\n"two\r\nlines, 3",4,5\n"a ""b""\n\nc",6,7\n5" pipe,8,9\n' * 5
    table = read(f"note,a,b\n{rows}")
    assert table.schema.inputs[0].values == ('5" pipe', 'a "b" c', "plain", "two lines, 3")
    assert table.y.tolist() == [2, 5, 7, 9] * 5
    with pytest.raises(DataError, match=r"line 37 \(data row 21\), column 2"):
        read(f"note,a,b\n{rows}plain,?,1\n")


def test_times_of_day_do_not_make_colons_the_separator(read):
    for separator in ",; ":
        text = "at,a,b\n12:30:05,1,2\n13:45:10,3,4\n".replace(",", separator)
        assert values(read(text)) == [[1, 2], [3, 4]]


def test_a_table_of_words_alone(read):
    rows = "red,big,yes\nblue,big,no\nred,small,yes\nblue,small,no\n"
    assert read("colour,size,sold\n" + rows).names == ("colour", "size")
    assert read(rows).y.tolist() == [1, 0, 1, 0]


def test_valid_text_is_never_taken_for_another_encoding(tmp_path):
    rng = random.Random(1)
    for _ in range(100):
        text = "<" + "".join(rng.choices("ab,1\n <>|é°µ×∧→ß€’名😀\xa0ñ−", k=rng.randint(1, 20)))
        for encoding in ("utf-8", "utf-8-sig", "utf-16"):
            (tmp_path / "t").write_bytes(text.encode(encoding))
            assert read_text(tmp_path / "t") == text
    (tmp_path / "t").write_bytes("<é> ::= “½ °C” – €".encode("cp1252"))
    assert read_text(tmp_path / "t") == "<é> ::= “½ °C” – €"


def test_a_test_table_whose_header_only_counts_is_matched_by_position(read):
    assert values(read("0,1,2\n" + BODY, like=read(CLEAN), first_row="header")) == VALUES
