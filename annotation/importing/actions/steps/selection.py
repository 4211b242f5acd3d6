"""Which of the staged rows a statement is to store, and under which ids."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Selection:
    # SQL about `{n}`, a staged row's number.
    condition: str = "TRUE"
    # Staged row n has `width` ids from `offset + n * width`. With no offset the database chooses.
    offset: int | None = None
    width: int = 1

    def has(self, n: str) -> str:
        return self.condition.format(n=n)

    @property
    def id_column(self) -> str:
        return "" if self.offset is None else "id,"

    def id_at(self, n: str, position: str = "0") -> str:
        return "" if self.offset is None else f"{self.offset} + {n} * {self.width} + {position},"


EVERY_ROW = Selection()
NEW_ROWS = Selection("{n} NOT IN (SELECT n FROM staged_row WHERE stored_id > 0)")
# Those that add to a proposition which the project has.
STORED_ROWS = Selection("{n} IN (SELECT n FROM staged_row WHERE stored_id > 0)")
