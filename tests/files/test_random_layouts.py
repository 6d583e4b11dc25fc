"""Whatever the layout, a run is right or refused, and with full options it is right."""

import numpy as np
import pandas as pd
import pytest
from running import attempt, offers_in

N_ROWS, MEMBERS = 1100, ["lgb", "net", "knn"]
KEYS = {
    "id": lambda rows: {"id": rows * 3 + 1},
    "text": lambda rows: {"image": [f"img{row}.png" for row in rows]},
    "number": lambda rows: {"customer": rows + 500},
    "pair": lambda rows: {"user_id": rows // 50, "item": rows % 50},
    "level": lambda rows: {
        "place": [f"p{row // 4}" for row in rows],
        "quantile": (rows % 4 + 1) / 8,
    },
    "date": lambda rows: {"day": pd.Timestamp("2020") + pd.to_timedelta(rows, "D")},
}


def draw_values(rng, kind):
    values = rng.gamma(2, 5, N_ROWS).round(3 * (kind != "whole"))
    if kind == "late":
        values[:1020] = 0
    return values


def draw_case(rng):
    """Write the files. Return them, the full options, the key, and the right result."""
    key = pd.DataFrame(KEYS[rng.choice(list(KEYS))](np.arange(N_ROWS)))
    shape, suffix = rng.choice(["own", "own", "wide", "long"]), rng.choice(["csv", "parquet"])
    kind, name = rng.choice(["real", "whole", "late"]), rng.choice(["pred", "sales", "target"])
    values = {member: draw_values(rng, kind) for member in MEMBERS}
    shared = {"fold": np.arange(N_ROWS) % 5, "region": "north", "age": np.arange(N_ROWS) % 60}
    shared = {x: shared[x] for x in shared if rng.random() < 0.3}
    own = [x for x in ("std", "n_trees") if rng.random() < 0.2 and shape != "wide"]
    frames = {}
    for member in MEMBERS:
        extras = {x: draw_values(rng, "real" if x == "std" else "whole") for x in own}
        frames[member] = key.assign(**{name: values[member]}, **shared, **extras)
    options = f"--id {','.join(key)} --columns {name}"
    if shape == "wide":
        frames = {"wide": key.assign(**values, **shared)}
        options = f"--id {','.join(key)} --columns {','.join(MEMBERS)}"
    elif shape == "long":
        frames = {"long": pd.concat(x.assign(model=member) for member, x in frames.items())}
        options += " --member model"
    has_index, moves_columns = rng.random(2) < 0.3
    for file, frame in frames.items():
        if rng.random() < 0.5:
            frame = frame.sample(frac=1, random_state=rng)
        frame = frame[rng.permutation(frame.columns)] if moves_columns else frame
        getattr(frame.reset_index(drop=True), f"to_{suffix}")(f"{file}.{suffix}", index=has_index)
    expected = key.assign(expected=np.mean(list(values.values()), axis=0))
    return " ".join(f"{file}.{suffix}" for file in frames), options, name, expected


def is_right(name, expected):
    found, key = pd.read_csv("out.csv"), list(expected)[:-1]
    if not set(key) <= set(found) or not {"prediction", name} & set(found):
        return False
    if "day" in key:
        found["day"] = pd.to_datetime(found["day"]).astype(expected["day"].dtype)
    both = found.merge(expected, on=key)
    column = "prediction" if "prediction" in found else name
    return len(found) == len(both) == N_ROWS and np.allclose(both[column], both["expected"])


@pytest.mark.parametrize("seed", range(60))
def test_right_or_refused(seed):
    files, options, name, expected = draw_case(np.random.default_rng(seed))
    command = f"blend {files} --rule mean -o out.csv"
    bare = attempt(command)
    if bare.exit_code == 0:
        assert is_right(name, expected), bare.output
    else:
        (line,) = bare.stderr.splitlines()
        assert offers_in(line), line
        for offer in offers_in(line):
            advised = attempt(f"{command} {offer}")
            assert advised.exit_code == 0, (line, advised.output)
    assert attempt(f"{command} {options}").exit_code == 0
    assert is_right(name, expected)
