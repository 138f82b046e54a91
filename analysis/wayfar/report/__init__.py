"""All that presents an answer: pages, plots, terminal tables and exports."""
