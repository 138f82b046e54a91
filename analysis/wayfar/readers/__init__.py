"""Users' files, read into columns in metres and seconds with Z up."""
