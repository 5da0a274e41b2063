"""Small helpers that know nothing of regression, and import only the standard library."""
