"""Reads a file of delimited text with a header, and says where a bad value is."""
import csv
import pathlib
import re
from collections.abc import Callable, Iterator
from typing import TypeVar

from .model import BadInput

Value = TypeVar("Value")


class Row:
    """Columns are named without regard to case."""

    def __init__(self, place: str, cells: dict[str, str]) -> None:
        self.place, self.cells = place, cells

    def text(self, *columns: str) -> str:
        """Of the first of the columns that has any."""
        return next(filter(None, (self.cells.get(column.lower()) for column in columns)), "")

    def read(self, parse: Callable[[str], Value], *columns: str) -> Value:
        """`parse` raises a ValueError that says what it expects."""
        try:
            return parse(self.text(*columns))
        except ValueError as expected:
            present = [column for column in columns if column.lower() in self.cells]
            column = next(filter(self.text, present), (present or columns)[0])
            raise self.error(f"{column} is {self.text(column)!r}, but must be {expected}") from None

    def error(self, cause: str) -> BadInput:
        return BadInput(f"{self.place}: {cause}")


class Table:
    def __init__(self, path: pathlib.Path, hint: str) -> None:
        """The hint says what the file should be."""
        self.path, self.hint = path, hint
        try:
            # A byte that is no UTF-8, say in a job's name, is no reason to refuse a history.
            lines = path.read_text(encoding="utf-8-sig", errors="replace").split("\n")
        except OSError as error:
            raise BadInput(f"{path}: {error.strerror}") from None
        first = next((line for line in lines if line.strip()), "")
        if "\0" in first:
            raise BadInput(f"{path}: this is not text in UTF-8. Unpack it, or save it as that")
        try:
            delimiter = csv.Sniffer().sniff(first, "|,;\t").delimiter
        except csv.Error:
            raise BadInput(f"{path}: the first line is no header of delimited columns. {hint}") from None
        # sacct quotes nothing, so there a quotation mark is part of a job's name.
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True,
                            quoting=csv.QUOTE_NONE if delimiter == "|" else csv.QUOTE_MINIMAL)
        try:
            records = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader if "".join(cells).strip()]
        except csv.Error as error:
            raise BadInput(f"{path}, line {reader.line_num}: {error}") from None
        self.header, self.records = records[0][1] if records else [], records
        self.columns = [column.lower() for column in self.header]

    def rows(self) -> Iterator[Row]:
        for number, cells in self.records:
            if cells == self.header:  # also where the output of several commands was joined
                continue
            row = Row(f"{self.path}, line {number}", dict(zip(self.columns, cells)))
            if len(cells) != len(self.header):
                raise row.error(f"it has {len(cells)} fields, but the header has {len(self.header)}"
                                + ". Leave out any column that can hold the delimiter" * (len(cells) > len(self.header)))
            yield row

    def has(self, *columns: str) -> bool:
        """Any of them."""
        return any(column.lower() in self.columns for column in columns)

    def require(self, *columns: str) -> None:
        if not self.has(*columns):
            raise BadInput(f"{self.path}: the header has no column {' or '.join(columns)}. {self.hint}")
        for column in columns:
            if self.columns.count(column.lower()) > 1:
                raise BadInput(f"{self.path}: the header has {column} more than once")


def name(text: str) -> str:
    if not text:
        raise ValueError("a name")
    return text.lower()  # as Slurm has its accounts


def count(text: str) -> int:
    """12.198 is refused, since a spreadsheet may mean twelve thousand by it."""
    if not re.fullmatch(r"\d+(\.00?)?", text):
        raise ValueError("a whole number from 0 up")
    return int(text.partition(".")[0])
