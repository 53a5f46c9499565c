"""One trainer a method, each with a `fit` function."""
