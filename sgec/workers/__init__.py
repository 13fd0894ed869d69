"""Work in other processes and on other machines. Workers import this package, so it imports little."""
