"""A run's formulas as a model: plain data that predicts, exports and is saved, with no compiler."""
