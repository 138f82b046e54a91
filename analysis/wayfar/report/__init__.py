"""Reports: self-contained HTML pages, and tables for terminals."""
