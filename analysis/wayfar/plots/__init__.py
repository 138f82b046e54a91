"""Plots, drawn by gnuplot: the shared builder, and one file for each plot."""
