"""A progress bar that follows the blocks of rows as they are read."""

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar
from typing import Any

_bar: ContextVar[Any] = ContextVar("progress_bar", default=None)
NO_BAR = contextlib.nullcontext()


def track(enabled: bool, description: str) -> contextlib.AbstractContextManager[None]:
    return show_bar(description) if enabled and _bar.get() is None else NO_BAR


@contextlib.contextmanager
def show_bar(description: str, **options: Any) -> Iterator[None]:
    from tqdm.auto import tqdm

    with tqdm(desc=description, unit=" rows", unit_scale=True, **options) as bar:
        bar.n_passes = 0
        token = _bar.set(bar)
        try:
            yield
        finally:
            _bar.reset(token)


@contextlib.contextmanager
def hidden() -> Iterator[None]:
    """Keep a call that is one step of a longer pass from restarting the bar."""
    token = _bar.set(None)
    try:
        yield
    finally:
        _bar.reset(token)


def begin_pass(n_rows: int | None) -> None:
    if (bar := _bar.get()) is not None:
        bar.n_passes += 1
        bar.set_postfix_str(f"pass {bar.n_passes}", refresh=False)
        bar.n, bar.last_print_n, bar.total = 0, 0, n_rows


def advance(n_rows: int) -> None:
    if (bar := _bar.get()) is not None:
        bar.update(n_rows)
