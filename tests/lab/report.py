"""Reading the text that the commands print for people."""

import re


def rows(text):
    """First column to the other columns, of every line that has several."""
    lines = (re.split(r"\s{2,}", line.strip()) for line in text.splitlines())
    return {cells[0]: cells[1:] for cells in lines if len(cells) > 1}


def widest_line(text):
    return max(map(len, text.splitlines()))
