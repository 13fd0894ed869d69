"""Ctrl-C at chosen points of the Python code, where a timed signal would seldom fall."""

import gc
import inspect
import signal
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from processes import lasting

import sgec
from sgec.evolution.loop import run_search
from sgec.evolution.run import Run

SETTINGS = {"seed": 3, "population": 20, "generations": 2, "stop_when_solved": False, "threads": 1}
pytestmark = pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")


def with_ctrl_c_at(point, start):
    """Call `start`, with a signal at one call or return of its search. Return what it raised, and the points seen."""
    seen, searching = 0, False

    def count(frame, event, argument):
        nonlocal seen, searching
        if frame.f_code is run_search.__code__ and event in ("call", "return"):
            searching = event == "call"
        elif searching and not frame.f_code.co_flags & inspect.CO_GENERATOR:  # no handler runs as one is closed
            seen += 1
            if seen == point:
                signal.raise_signal(signal.SIGINT)

    gc.disable()  # Python drops a signal that falls in the finalizer of what other tests left
    sys.setprofile(count)
    try:
        start()
    except KeyboardInterrupt as interruption:
        return interruption, seen
    finally:
        sys.setprofile(None)
        gc.enable()
    return None, seen


def test_ctrl_c_anywhere_stops_cleanly_and_loses_nothing(tmp_path):
    def start():
        return sgec.run("ant", out=tmp_path, overwrite=True, checkpoint_every=0, **SETTINGS)

    start()
    unbroken, handler = lasting(start()), signal.getsignal(signal.SIGINT)
    _, points = with_ctrl_c_at(0, start)
    for point in range(points // 300, points * 99 // 100, points // 150):
        interruption, _ = with_ctrl_c_at(point, start)
        assert interruption and signal.getsignal(signal.SIGINT) is handler
        assert point < points // 4 or interruption.result
        assert not list(tmp_path.glob("*.partial"))
        assert lasting(sgec.resume(tmp_path)) == unbroken


@pytest.mark.parametrize("owner, name", [(zipfile._ZipWriteFile, "close"), (Run, "conclude"), (np, "savetxt")])
def test_ctrl_c_while_a_run_is_saved_or_summed_up(tmp_path, monkeypatch, owner, name):
    original = getattr(owner, name)

    def interrupted_once(*arguments, **keywords):
        monkeypatch.undo()
        signal.raise_signal(signal.SIGINT)
        return original(*arguments, **keywords)

    def arm(progress):
        if progress.generation == 2:
            monkeypatch.setattr(owner, name, interrupted_once)

    unbroken, repeated = sgec.run("ant", **SETTINGS), []
    with pytest.raises(sgec.Interrupted) as caught:
        sgec.run("ant", out=tmp_path, callback=arm, **SETTINGS)
    assert caught.value.result.phenotype == unbroken.phenotype
    assert lasting(sgec.resume(tmp_path, callback=repeated.append)) == lasting(unbroken) and not repeated


def test_a_run_in_another_thread_saves_too(tmp_path):
    with ThreadPoolExecutor(1) as pool:
        result = pool.submit(sgec.run, "ant", out=tmp_path, **SETTINGS).result()
    assert lasting(sgec.resume(tmp_path)) == lasting(result)
