"""Program synthesis from examples: reading them, the default grammar, and shrinking the answer."""
