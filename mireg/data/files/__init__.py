"""Reads tables from files as people really save them."""

from mireg.data.files.reader import read_table
from mireg.data.files.request import FileNote

__all__ = ["FileNote", "read_table"]
