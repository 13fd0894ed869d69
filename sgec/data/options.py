"""The options that say how a table is read, and which of its columns play which part."""

from sgec.options import Option

TABLE_OPTIONS = (
    Option("data", object, None, "A table to fit: CSV or other text, .xlsx, .parquet or .gz."),
    Option(
        "target",
        object,
        None,
        "The column to predict, by name or position from 0. Repeat it for several. Default: the last.",
        repeats=True,
    ),
    Option("inputs", object, None, "The input columns, as A,B. Default: all but identifiers, free text and dates."),
    Option("ignore", object, None, "Columns to leave out, as A,B."),
    Option("weight", object, None, "A column of weights for the rows."),
    Option("sigma", object, None, "A column of the target's error bars: a row's weight is 1/sigma**2."),
    Option("test", object, None, "Held-out rows or examples; with --fitness, a second function."),
    Option("drop_missing", bool, None, "Leave out rows with a missing or non-numeric cell."),
    Option(
        "first_row", str, None, "What a first row of numbers is, if it could be either.", choices=("header", "data")
    ),
    Option("count_target", bool, None, "The grammar's x[i] counts every column of the table, the target too."),
    Option("ordered", bool, None, "The classes have an order: find one formula, and take the class nearest its value."),
    Option("metric", object, None, "rmse (default), mse, mae, rrse, sae, relative or log; for classes, error or f1."),
    Option("starts", object, None, "Starting values for the grammar's c[0], c[1], ..., as 500,1e-4."),
    Option("dtype", str, None, "The precision of the search. Default: float64.", choices=("float64", "float32")),
)
