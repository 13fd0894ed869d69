"""Python programs, run natively: what their names mean, which of them the machine can run, and their errors."""
