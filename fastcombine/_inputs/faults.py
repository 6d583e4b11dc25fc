"""Faults in the rows that the layers above need to tell apart."""

OVERFLOW = "The errors are too large to square in float64: rescale the target."


class BadValueError(ValueError):
    """Keeps its parts, so that a reader of files can say the same in its own terms."""

    def __init__(self, row: int, member: int | None, subject: str, fault: str) -> None:
        super().__init__(row, member, subject, fault)
        self.row, self.member, self.subject, self.fault = row, member, subject, fault

    def __str__(self) -> str:
        return f"In row {self.row}, {self.subject}: {self.fault}"


class MemberMismatchError(ValueError):
    """The members at scoring are not those at fit."""

    def __init__(self, missing: list[str], unknown: list[str]) -> None:
        super().__init__(missing, unknown)
        self.missing, self.unknown = missing, unknown

    def __str__(self) -> str:
        parts = {"Missing member": self.missing, "Unknown member": self.unknown}
        return " ".join(
            f"{kind}{'s' * (len(names) > 1)}: {', '.join(map(repr, names))}."
            for kind, names in parts.items()
            if names
        )


class NoRowsError(ValueError):
    """No row counted."""


def require_rows(total_weight: float) -> None:
    if not total_weight > 0:
        raise NoRowsError(
            "There is nothing to fit: P has no rows that are complete and have a weight above zero."
        )
