"""Turns any failure into one line, in the command's own terms."""

import re
from typing import Any

import click

# The library's messages name its arguments.
ARGUMENT = re.compile(
    r"\b(nan_policy|inputs|task|classes|scoring|by|time|known_at|half_life)=(?:'(\w+)')?"
)


def as_option(found: re.Match[str]) -> str:
    return " ".join(filter(None, ["--" + found[1].replace("_", "-"), found[2]]))


class OneLineGroup(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.UsageError as error:
            raise click.UsageError(one_line(error.format_message())) from None
        except (click.ClickException, click.exceptions.Exit, click.Abort, BrokenPipeError):
            raise
        except MemoryError as error:
            raise click.ClickException(str(error) or "There is not enough memory.") from None
        except (ValueError, OSError, ImportError) as error:
            raise click.ClickException(
                ARGUMENT.sub(as_option, one_line(str(error)).replace("their levels=", "--level"))
            ) from None
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # polars' panics are no Exception
            cause = f"{type(error).__name__}: {one_line(str(error))}"
            raise click.ClickException(f"This is a fault in fastcombine. {cause}") from None


def one_line(message: str) -> str:
    return " ".join(message.splitlines())
