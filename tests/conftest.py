import os

# Every build that the tests make must be free of warnings.
os.environ.setdefault("SGEC_CFLAGS", "-Werror")


def pytest_collection_modifyitems(items):
    """Start the longest tests first, so that the other workers have the rest to do meanwhile."""
    items.sort(key=lambda item: item.path.name not in ("test_toolchains.py", "test_processors.py", "test_floors.py"))
