"""A user's own domain, written in one C file."""
