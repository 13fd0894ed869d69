import ast
import graphlib
import re
from pathlib import Path

import sgec

# From the command line down to the grammar. A part imports only from later rows.
LAYERS = [
    ["__main__"],
    ["cli"],
    ["experiments", "sklearn", "package"],
    ["runs"],
    ["problems", "evolution"],
    ["projects", "models", "dynamics"],
    ["export"],
    ["module", "regression", "synthesis"],
    ["domains"],
    ["compiler", "workers", "expressions"],
    ["representations"],
    ["codegen", "data"],
    ["grammar"],
    ["options", "files", "signals"],
    ["errors"],
]


def test_imports_run_one_way():
    root, depth = Path(sgec.__file__).parent, {part: row for row, parts in enumerate(LAYERS) for part in parts}
    upward = set()
    for path in set(root.rglob("*.py")) - {root / "__init__.py"}:
        part = path.relative_to(root).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "sgec":
                names = [node.module.split(".")[1]] if "." in node.module else [alias.name for alias in node.names]
                upward |= {
                    (part, name) for name in names if name in depth and name != part and depth[name] <= depth[part]
                }
    assert upward == set()


def test_no_modules_import_each_other():
    """Imports inside functions, and those for type checking, count too."""
    root = Path(sgec.__file__).parent
    paths = {".".join(path.relative_to(root.parent).with_suffix("").parts): path for path in root.rglob("*.py")}
    paths = {name.removesuffix(".__init__"): path for name, path in paths.items()}
    imports = {name: set() for name in paths}
    for name, path in paths.items():
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module in paths:
                named = {f"{node.module}.{alias.name}" for alias in node.names}
                imports[name] |= (named & paths.keys()) | ({node.module} if named - paths.keys() else set())
    graphlib.TopologicalSorter(imports).prepare()


def test_no_plain_group_is_repeated_possessively():
    """Python before 3.11.5, as Debian 12 has, may match too much with (?:...)*+ but not with (?>...)*+."""
    plain = re.compile(r"\(\?:(?:[^()\\\n]|\\.|\([^()\n]*\))*\)[*+?]\+")
    files = [path for path in Path(sgec.__file__).parent.rglob("*") if path.suffix in (".py", ".lark")]
    assert [path.name for path in files if plain.search(path.read_text())] == []
