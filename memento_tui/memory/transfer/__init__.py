"""Export and import of cases."""
