"""How a model of a table is searched for and chosen."""
