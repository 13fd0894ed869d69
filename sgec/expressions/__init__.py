"""What an expression means: its primitives, its tree, and the passes that read, print, evaluate and simplify that."""
