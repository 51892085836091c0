"""From finished runs to tables, plots and a page."""
