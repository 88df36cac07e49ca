"""A user's table as separate columns, under the keys that the user knows them by."""

import re
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from itertools import count, repeat
from math import prod
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from mireg.data import Column, Variable, as_variable, iter_columns
from mireg.data.convert import Unreadable
from mireg.data.pairing import require_paired
from mireg.errors import DegenerateDataError, InputError, unknown_name
from mireg.kernels.arrays import Counts, Floats, lazy
from mireg.kernels.threads import side_by_side
from mireg.rows import COPIES, Declared

_ID_NAME = re.compile(
    r"(?i:(.*[ _.-])?(id|no\.?|nr\.?)|id[ _.-].*|idx|index|key|row|rowid|row[ _.-]?n\w*"
    r"|unnamed: \d+|#)|.*[a-z]I[dD]"
    r"|\(column 1\)"  # The file reader's name for the index that pandas and R save without one.
)
_PLAIN_NUMBERS = frozenset(map(np.dtype, "fd" + np.typecodes["AllInteger"]))
# A table up to this width and size keeps its typed columns. In a larger one, so many are examined.
_KEPT_COLUMNS, _KEPT_CELLS, _EXAMINED_COLUMNS = 128, 2**22, 16


def _as_feature(column: Column) -> Column:
    """A column that only numbers the rows becomes labels: in a sorted file, its order tells all.

    Only the name tells it from a year or a clock, which are whole and all different too.
    """
    is_named = bool(_ID_NAME.fullmatch(column.name))
    if column.is_label or column.tick is not None or not (is_named or column.name.endswith("id")):
        return column
    present = column.without_gaps()
    if not (present.n and present.profile.is_identifier):
        return column
    # "customerid" and "paid" end alike, but only an ID takes most of the numbers in its range.
    return column.as_labels() if is_named or np.ptp(present.floats) < 2 * present.n else column


class Block(NamedTuple):
    """Some of a table's columns: typed ones, or an N x B array or sparse matrix of numbers.

    Attributes:
        positions: Which of the table's features they are.
    """

    positions: Counts
    names: Sequence[str]
    content: Any

    @property
    def n(self) -> int:
        return int(self.content[0].n if isinstance(self.content, list) else self.content.shape[0])

    def column(self, at: int) -> Column:
        if isinstance(self.content, list):
            column: Column = self.content[at]
            return column
        return _as_feature(_typed(self.content[:, at : at + 1], self.names[at]))

    def by_column(self, rows: Counts | None) -> Floats:
        """Its numbers on some rows, with a line for each column."""
        numbers = (self.content if rows is None else self.content[rows]).T
        if hasattr(numbers, "tocsc"):
            return np.ascontiguousarray(numbers.astype(np.float64).toarray())
        return np.array(numbers, np.float64, order="C")


def _typed(values: Any, name: str) -> Column:
    dense = values.toarray() if hasattr(values, "tocsc") else values
    return next(iter_columns(dense, name, lenient=True))


class Table:
    """Columns are typed as they are needed, so a wide or sparse table is never copied whole.

    Attributes:
        n: The number of rows.
        index: The pandas index that it came with, if any.
        places: Where the features stand among the columns.
        labelled: The places of columns that are labels, whatever they hold.
        keeps_columns: Whether it is small enough to keep each column, once typed and sorted.
    """

    def __init__(self, data: Any, name: str = "table") -> None:
        self.index = data.index if hasattr(data, "iloc") else None
        self.labelled: Collection[int] = ()
        self._typed: dict[int, Column] = {}
        self._is_frame = self.index is not None
        is_sparse = not self._is_frame and hasattr(data, "tocsc")
        shape: tuple[int, ...] = getattr(data, "shape", ())
        dtypes: list[Any] = []
        is_large = len(shape) == 2 and (shape[1] > _KEPT_COLUMNS or prod(shape) > _KEPT_CELLS)
        is_matrix = len(shape) == 2 and (is_sparse or type(data) is np.ndarray)
        if is_matrix or (self._is_frame and is_large):
            dtypes = data.dtypes.tolist() if self._is_frame else [data.dtype] * shape[1]
        # Complex and structured columns split into several, so their places are not known ahead.
        if len(dtypes) > 1 and not any(dtype.kind in "cV" for dtype in set(dtypes)):
            self._data, self.n = data.tocsc() if is_sparse else data, shape[0]
            keys = data.columns.tolist() if self._is_frame else range(shape[1])
            self._names = list(map(str, keys)) if self._is_frame else [f"{name}[{i}]" for i in keys]
            self._keys: dict[str, Hashable] = dict(zip(self._names, keys, strict=True))
        else:
            whole, dtypes = as_variable(data, name, lenient=True), []
            self._typed, self.index, self.n = dict(enumerate(whole.columns)), whole.index, whole.n
            self._names = list(whole.names)
            self._keys = {name: 0} | {f"{name}[{i}]": i for i in range(whole.width)}
            if self._is_frame and data.ndim == 2:  # A pandas label need not be text.
                self._keys |= {str(key): key for key in data.columns.tolist()}
        if not self.n:
            raise DegenerateDataError(f"Too few rows: {name} has none.")
        self._dtypes = dtypes
        self._features: dict[int, Column] = {}
        self.places = list(range(len(self._names)))
        self.keeps_columns = bool(self._typed)

    def __len__(self) -> int:
        return len(self.places)

    def __iter__(self) -> Iterator[Variable]:
        """Each feature: each column that has not been taken out."""
        return (Variable([self._feature(place)], self.index) for place in self.places)

    @property
    def names(self) -> list[str]:
        """The features' names."""
        return [self._names[place] for place in self.places]

    def key(self, name: str) -> Hashable:
        return self._keys.get(name, name)

    def keys(self, names: Sequence[str]) -> list[Hashable]:
        """The `key` of each name, with no Python between them."""
        return list(map(self._keys.get, names, names))

    @property
    def first(self) -> Variable:
        return Variable([self._feature(self.places[0])], self.index)

    def blocks(self, positions: range) -> list[Block]:
        """Some of the features, in a block for each kind of number and one for all the rest."""
        places = np.array(self.places[positions.start : positions.stop])
        kinds, blocks = self._kinds[places], []
        for kind in dict.fromkeys(kinds.tolist()):
            found = np.flatnonzero(kinds == kind)
            own = places[found].tolist()
            content = self._array(own) if kind else list(map(self._feature, own))
            blocks.append(Block(found + positions.start, [self._names[at] for at in own], content))
        return blocks

    def witnesses(self) -> list[Column]:
        """Columns in which two rows agree only if they agree in all the features.

        Those are the features themselves, unless it would be dear to type them all.
        """
        if self.keeps_columns:
            columns = list(map(self._feature, self.places))
            side_by_side(lambda column: column.sorting, columns, 8 * self.n)
            return columns
        columns = []
        for place in self.places[:_EXAMINED_COLUMNS]:
            columns.append(column := self._feature(place))
            if not (column.has_ties or column.is_label):
                return columns
        return columns if len(columns) == len(self) else [*columns, self._fingerprints()]

    def _fingerprints(self) -> Column:
        """A random projection of each row. Equal rows go through the same sums, bit for bit."""
        sums, rng, size = (
            np.zeros(self.n),
            np.random.default_rng(0),
            max(_KEPT_CELLS // self.n // 4, 1),
        )
        for start in range(0, len(self), size):
            for _, names, content in self.blocks(range(start, start + size)):
                factors = rng.random(len(names))
                if isinstance(content, list):
                    content = np.column_stack([column.codes for column in content])
                with np.errstate(all="ignore"):
                    if hasattr(content, "tocsc"):
                        sums += np.nan_to_num(content @ factors, nan=np.pi, posinf=0, neginf=0)
                    else:
                        sums += np.nan_to_num(content * factors, False, np.pi, 0, 0).sum(axis=1)
            if not Column("rows", sums).has_ties:
                break
        return Column("rows", sums)

    @lazy
    def _kinds(self) -> Counts:
        """For each column, the number of its plain dtype, from 1; or 0 if it is to be typed."""
        kinds = np.zeros(len(self._names), np.int64)
        if not self.keeps_columns:
            plain = [dtype for dtype in dict.fromkeys(self._dtypes) if dtype in _PLAIN_NUMBERS]
            kinds[:] = list(map(dict(zip(plain, count(1))).get, self._dtypes, repeat(0)))
            kinds[list(self.labelled)] = 0
        return kinds

    def take_out(self, wanted: Any, role: str) -> Variable:
        """The column or columns that ``wanted`` names. Anything else is taken as data."""
        if hasattr(wanted, "get_loc") and len(wanted) <= len(self._names):  # Of table.columns.
            wanted = list(wanted)
        keys = [wanted] if self._is_key(wanted) else wanted
        if not isinstance(keys, list | tuple) or not all(map(self._is_key, keys)):
            return as_variable(wanted, role)
        known = self.keys(self._names)
        is_names = all(isinstance(key, str) and key in known for key in keys)
        if keys is wanted and not is_names and len(keys) == self.n:
            return as_variable(wanted, role)  # A value for each row.
        places = [_find(key, known) for key in keys]
        if not places:
            raise InputError(f"{role} has no columns.")
        self.places = [place for place in self.places if place not in places]
        columns = list(map(self._column, places))
        for column in columns:
            if isinstance(column, Unreadable):
                raise column.cause
        return Variable(columns, self.index)

    def take_groups(self, wanted: Any) -> Variable | str | None:
        """`take_out` for ``groups``, which may also be None or ask for copies to be found."""
        is_copies = isinstance(wanted, str) and wanted == COPIES and COPIES not in self._names
        return wanted if wanted is None or is_copies else self.take_out(wanted, "groups")

    def take_declared(self, groups: Any, sample_weight: Any, counts: Any) -> Declared:
        """`take_out` for all that describes the rows."""
        weights = {"sample_weight": sample_weight, "counts": counts}
        taken = {role: self.take_out(w, role) for role, w in weights.items() if w is not None}
        return Declared(self.take_groups(groups), **taken)

    def require_rows_of(self, others: Mapping[str, Variable | str | None]) -> None:
        """Refuse variables, by their roles, whose rows are not the table's."""
        variables = {role: each for role, each in others.items() if isinstance(each, Variable)}
        require_paired({"The table": self.first, **variables})

    def _is_key(self, key: Any) -> bool:
        if isinstance(key, str | Integral):
            return True
        # pandas also labels columns with floats, dates and tuples.
        parts = key if isinstance(key, tuple) else (key,)
        return all(isinstance(part, Hashable) for part in parts) and str(key) in self._keys

    def _column(self, place: int) -> Column:
        if self._typed:
            return self._typed[place]
        values = self._data.iloc[:, place] if self._is_frame else self._data[:, place : place + 1]
        return _typed(values, self._names[place])

    def _feature(self, place: int) -> Column:
        if place in self._features:
            return self._features[place]
        column = self._column(place)
        is_labelled = place in self.labelled and not isinstance(column, Unreadable)
        column = column.as_labels() if is_labelled else _as_feature(column)
        if self.keeps_columns:
            self._features[place] = column
        return column

    def _array(self, places: list[int]) -> Any:
        is_run = places[-1] - places[0] < len(places)
        wanted = slice(places[0], places[-1] + 1) if is_run else places
        return self._data.iloc[:, wanted].to_numpy() if self._is_frame else self._data[:, wanted]


def _find(key: Hashable, known: list[Hashable]) -> int:
    found = [place for place, each in enumerate(known) if each == key]
    if len(found) > 1:
        raise InputError(f"The table has {len(found)} columns called {key!r}.")
    if not found:
        raise unknown_name("column", key, list(map(str, known)))
    return found[0]
