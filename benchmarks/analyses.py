"""Tables as analysts have them: python -m benchmarks.analyses [real] [classes] [digits] [memory] [limits]

Each part takes under a minute. `real` needs SEABORN_DATA, the folder of a clone of mwaskom/seaborn-data.
"""

import io
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.csv
from sklearn import datasets
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import r2_score
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import sgec
from benchmarks.report import command, seconds, show
from sgec.sklearn import SGEClassifier

# Each table's target, and the columns that would give it away.
REAL_TABLES = {
    "mpg": ("mpg", []),
    "penguins": ("body_mass_g", []),
    "tips": ("tip", []),
    "taxis": ("fare", ["tip", "total"]),
    "diamonds": ("price", []),
}
# Prints the peak memory in kB. It is read from Linux's /proc, since getrusage would count this process's too.
_PEAKS = """
import re, sys, pathlib, pyarrow.csv, sgec, sgec.runs, sgec.problems.targets
def peak():
    print(re.search(r"VmHWM:\\s+(\\d+)", pathlib.Path("/proc/self/status").read_text())[1])
peak()
sgec.read_table(sys.argv[1])
peak()
sgec.run(data=sys.argv[1], seed=1, generations=10, threads=1)
peak()
"""


def two_commands(train: pd.DataFrame, test: pd.DataFrame, target: str, *flags: object) -> tuple[pd.Series, list[str]]:
    """Return the predictions for the test rows, and the inputs that the run took."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        train.to_csv(folder / "train.csv", index=False)
        test.drop(columns=target).to_csv(folder / "test.csv", index=False)
        command("run", "--data", folder / "train.csv", "--target", target, "--threads", 1, "--out", folder, *flags)
        predicted = pd.read_csv(io.StringIO(command("predict", folder, folder / "test.csv"))).prediction
        return predicted.set_axis(test.index), list(sgec.load_model(folder).schema.names)


def real() -> None:
    """Every model gets the columns that sgec took, and is scored on the test rows that have no gap in them."""
    for name, (target, ignored) in REAL_TABLES.items():
        frame = pd.read_csv(Path(os.environ["SEABORN_DATA"], f"{name}.csv"))
        train, test = train_test_split(frame, random_state=0)
        flags = ["--seed", 1, "--drop-missing", *(["--ignore", ",".join(ignored)] if ignored else [])]
        predicted, inputs = two_commands(train, test, target, *flags)
        complete = frame[[*inputs, target]].dropna()
        x, y = pd.get_dummies(complete[inputs], dtype=float), complete[target]
        fitted, scored = x.index.intersection(train.index), x.index.intersection(test.index)
        linear, boosted = (
            model.fit(x.loc[fitted], y[fitted]).score(x.loc[scored], y[scored])
            for model in (LinearRegression(), HistGradientBoostingRegressor(random_state=0))
        )
        ours = r2_score(y[scored], predicted[scored])
        show(f"{name}, test R²", f"{ours:.3f}; linear {linear:.3f}, boosting {boosted:.3f}")


def classes(names: tuple[str, ...] = ("iris", "wine", "breast_cancer"), splits: int = 3) -> None:
    for name in names:
        frame = getattr(datasets, f"load_{name}")(as_frame=True).frame
        ours, logistic = [], []
        for split in range(splits):
            train, test = train_test_split(frame, random_state=split, stratify=frame.target)
            x, new = train.drop(columns="target"), test.drop(columns="target")
            predicted = SGEClassifier(random_state=split).fit(x, train.target).predict(new)
            ours.append(np.mean(predicted == test.target))
            rival = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)).fit(x, train.target)
            logistic.append(rival.score(new, test.target))
        measured = f"{np.mean(ours):.1%}; logistic regression {np.mean(logistic):.1%}"
        show(f"{name}, test accuracy", measured, "within 2 points", np.mean(ours) >= np.mean(logistic) - 0.02)
        printed, _ = two_commands(train, test, "target", "--seed", split, "--domain", "classification")
        differing = int(np.sum(printed != predicted))
        show(f"{name}, command against estimator", f"{differing} of {len(test)} rows differ", "none", not differing)


def digits() -> None:
    classes(("digits",), splits=1)


def memory() -> None:
    """A million rows: nine columns of numbers, a target, and a column of 50 categories or else of numbers."""
    rng = np.random.default_rng(0)
    columns = {name: rng.uniform(1, 5, 1_000_000).round(4) for name in "abdefghij"}
    codes = rng.integers(50, size=1_000_000)
    target = (columns["a"] * columns["b"] + 3 * (codes == 7)).round(4)
    used = {}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for kind, city in {"numbers": codes, "text": np.array([f"city {n}" for n in range(50)])[codes]}.items():
            pyarrow.csv.write_csv(pyarrow.table({**columns, "city": city, "y": target}), path)
            printed = subprocess.check_output([sys.executable, "-c", _PEAKS, path])
            start, read, end = (int(line) / 1024 for line in printed.split())
            used[kind] = read - start, end - start
    data = 8 * 11 * len(target) / 2**20
    for at, stage in enumerate(["reading", "a whole run"]):
        measured = f"{used['text'][at]:.0f} MB; {used['numbers'][at]:.0f} MB with numbers in its place"
        show(f"a million rows with text, {stage}", measured, f"under 3 x {data:.0f} MB", used["text"][at] < 3 * data)


def limits() -> None:
    rng = np.random.default_rng(0)
    y = np.arange(2000) % 100
    x = rng.normal(size=(100, 5))[y] + rng.normal(0, 0.3, (2000, 5))
    SGEClassifier(generations=0).fit(x, y % 2)  # builds
    spent = seconds(lambda: SGEClassifier(max_time=1, random_state=0).fit(x, y))
    show("SGEClassifier(max_time=1), 100 classes", f"{spent:.2f} s", "under 2 s", spent < 2)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "wide.csv")
        np.savetxt(path, rng.normal(size=(50, 20_000)), "%.4f", ",")
        show("50 rows of 20,000 columns: reading", f"{seconds(lambda: sgec.read_table(path)):.1f} s")
        spent = seconds(lambda: command("run", "--data", path, "--seed", 1, "--max-time", 1))
        show("the same: a run with --max-time 1", f"{spent:.1f} s")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (real, classes, digits, memory, limits)}
    for name in sys.argv[1:] or parts:
        parts[name]()
