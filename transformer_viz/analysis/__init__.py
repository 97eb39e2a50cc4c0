"""From traces and runs to numbers and DataFrames."""
