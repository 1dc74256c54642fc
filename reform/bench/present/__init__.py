"""From the tidy table of trials to statistics, tables, figures and the report."""
