import os

# Every build that the tests make must be free of warnings.
os.environ.setdefault("SGEC_CFLAGS", "-Werror")
