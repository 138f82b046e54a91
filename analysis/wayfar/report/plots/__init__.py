"""Figures. All text reaches gnuplot through one function."""
