"""Results in, Plotly figures out, in one theme."""
