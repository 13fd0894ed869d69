"""Copying a problem, with its Python functions, to another process."""

import io
import pickle
from collections.abc import Collection
from types import FunctionType
from typing import Any

from sgec.errors import FitnessError, SettingsError, SgecError

Namespace = dict[str, Any]


def pack(context: Any, names: Collection[str] = ()) -> bytes:
    """Pickle the context, with the globals that programs under `eval` and `exec` need.

    cloudpickle gives a function a new namespace, of only the globals that its code names. That breaks two habits:
    a program that calls a global helper, which `names` covers; and helpers whose globals are the dict that programs
    run in, which must stay one dict.
    """
    try:
        payload, namespaces, pickled = _dump(context, {})
        wanted = {key: _globals_to_send(namespace, key in pickled, names) for key, namespace in namespaces.items()}
        if any(wanted.values()):
            payload = _dump(context, wanted)[0]
    except Exception as error:
        raise SettingsError(
            f"The problem cannot be sent to another process: {error}. "
            "Open files, locks and connections inside the fitness function, or use a ThreadPoolExecutor."
        ) from None
    return payload


def unpack(payload: bytes) -> Any:
    try:
        return pickle.loads(payload)
    except SgecError:
        raise
    except Exception as error:
        raise FitnessError(
            f"A worker cannot load the problem: {type(error).__name__}: {error}. "
            "Workers need the same packages as the client, and any module that a fitness function comes from."
        ) from None


def _globals_to_send(namespace: Namespace, is_pickled: bool, names: Collection[str]) -> Namespace:
    if is_pickled:
        return namespace
    used = {name: namespace[name] for name in names if name in namespace}
    return used and used | {name: namespace[name] for name in ("__name__", "__package__") if name in namespace}


def _dump(context: Any, new_globals: dict[int, Namespace]) -> tuple[bytes, dict[int, Namespace], Collection[int]]:
    """Return the pickle, the namespaces of the functions that it copies, and the ids of all that it holds."""
    import cloudpickle

    namespaces: dict[int, Namespace] = {}

    class Pickler(cloudpickle.Pickler):
        def reducer_override(self, value: Any) -> Any:
            reduced = super().reducer_override(value)
            if isinstance(value, FunctionType) and reduced is not NotImplemented:
                namespaces[id(value.__globals__)] = value.__globals__
            return reduced

    file = io.BytesIO()
    pickler = Pickler(file)
    pickler.globals_ref.update(new_globals)
    pickler.dump(context)
    return file.getvalue(), namespaces, pickler.memo.copy().keys()
