"""Reading the tables and trails that problems are made of."""
