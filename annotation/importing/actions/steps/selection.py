"""Which of the staged rows a statement is to store, and under which ids."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Selection:
    # SQL about `{n}`, a staged row's number.
    condition: str = "TRUE"
    # Without one, the database chooses the ids.
    first_id: int | None = None

    def has(self, n: str) -> str:
        return self.condition.format(n=n)

    @property
    def id_column(self) -> str:
        return "" if self.first_id is None else "id,"

    def id_by(self, order: str) -> str:
        if self.first_id is None:
            return ""
        return f"{self.first_id - 1} + ROW_NUMBER() OVER (ORDER BY {order}),"


EVERY_ROW = Selection()
NEW_ROWS = Selection("{n} NOT IN (SELECT n FROM staged_row WHERE stored_id > 0)")
# Those that add to a proposition which the project has.
STORED_ROWS = Selection("{n} IN (SELECT n FROM staged_row WHERE stored_id > 0)")
