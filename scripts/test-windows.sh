#!/usr/bin/env bash
# Runs tests on conda-forge's Python for Windows, under wine. The arguments are pytest's.
# It needs wine64 and micromamba, and a .venv with sgec's test extra. WORK is kept, so a second run is quick.
set -euo pipefail
cd "$(dirname "$0")/.."
work=${WORK:-$PWD/.build/windows}
python=$work/python

if [ ! -d "$python" ]; then
    CONDA_OVERRIDE_WIN=10 micromamba create -q -y -p "$python" --platform win-64 -c conda-forge python=3.11
    ln -s include "$python/Include"  # Linux's compiler minds the case
    wanted=$(.venv/bin/python -c "import tomllib; print(*(d for d in tomllib.load(open('pyproject.toml', 'rb'))['project']['dependencies'] if ';' not in d))")
    .venv/bin/pip install -q --target "$python/Lib/site-packages" --platform win_amd64 --python-version 3.11 \
        --only-binary=:all: $wanted colorama tzdata pandas psutil pytest
fi

export WINEPREFIX=$work/wine WINEDEBUG=-all WINEDLLOVERRIDES="ucrtbase=n,b;winedbg.exe=d"
export PYTHONPATH=Z:$PWD SGEC_CACHE=Z:$work/cache CC="Z:$python/python.exe Z:$PWD/scripts/wine_cc.py"
LINUX_ZIG=$(.venv/bin/python -c "import ziglang; print(ziglang.__path__[0])")/zig
export LINUX_ZIG
wine=$(command -v wine64 || echo /usr/lib/wine/wine64)
"$wine" winecfg -v win10

[ $# -gt 0 ] || set -- tests/test_portable.py
# Python under wine needs pipes for its standard streams.
echo | "$wine" "$python/python.exe" -m pytest -p no:cacheprovider -o addopts= "$@" 2>&1 | cat
