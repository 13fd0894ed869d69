"""Programs inside a user's simulator, which calls them with real numbers: see docs/simulations.md."""
