"""What the names of columns say, and how names are matched however they were typed."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray


def named(pattern: str) -> Any:
    return re.compile(pattern, re.IGNORECASE).fullmatch


is_id_name = named(r"(.*[\W_])?(uu)?ids?|id[\W_].*|key|(?-i:.*[a-z]I[dD])")
is_counter_name = named(r"index|unnamed: \d+|__index_level_\d+__|")
is_fold_name = named(r"(cv|k)?[\W_]?fold([\W_]?id)?|split")
is_weight_name = named(r"(sample[\W_]?)?weights?")
is_truth_name = named(
    r"y|(y|.+[\W_])?true|true[\W_].+|labels?|targets?|(ground[\W_]?)?truth|gt|gold|actuals?|"
    r"obs|observed"
)
is_label_name = named(r"(.+[\W_])?(label|class)")
is_level_name = named(r"(quantile|percentile)([\W_]level)?|level|horizon")
is_member_name = named(r"(model|member|method|team|algorithm|learner)([\W_]?(name|id))?")
is_spread_name = named(
    r"(.*[\W_])?(std|sd|se|stddev|var|variance|sigma|err|errors?|resid|residuals?|loss|"
    r"confidence|(lower|upper|lo|hi)([\W_]?\d+|[\W_]bound)?)"
)
is_prediction_name = named(
    r"((y|oof|test|val)[\W_]?)?(pred(ict(ion|ed))?s?|prob(a|as|ability|abilities|s)?)|"
    r"pred(icted)?[\W_](label|class)|oof|y[\W_]?hat|forecast|value|vote"
)
PROBABILITY_PREFIX = re.compile(
    r"^p(red(iction)?|rob(a|ability)?)?([\W_]+|(?=\d+$))", re.IGNORECASE
)
INTEGER = re.compile(r"([+-]?\d{1,30})(?:[.,]0*)?")
MISSING = ("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NAN", "null", "NULL", "None")


def shown(names: Iterable[Any], limit: int = 12) -> str:
    distinct = list(dict.fromkeys(names))
    return ", ".join(map(repr, distinct[:limit])) + ", ..." * (len(distinct) > limit)


def loose(text: str) -> int | str:
    """What stays the same however a name is typed."""
    whole = INTEGER.fullmatch(text.strip())
    if whole:
        return int(whole[1])
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


class Matcher:
    """Finds a text among names: exactly, or else loosely if that leaves no doubt."""

    def __init__(self, names: Iterable[Any]) -> None:
        self.exact = {str(name): at for at, name in enumerate(names)}
        self.alike = defaultdict(list)
        for name, at in self.exact.items():
            self.alike[loose(name)].append(at)

    def find(self, text: str) -> int | None:
        if text in self.exact:
            return self.exact[text]
        alike = self.alike.get(loose(text), [])
        return alike[0] if len(alike) == 1 else None


def by_affix(names: Sequence[str], outputs: Sequence[str]) -> dict[str, dict[int, int]]:
    """Group names such as "forest_cat" by what stands beside the output's name.

    Each group maps a name's position to its output's.
    """
    matcher = Matcher(outputs)
    groups: dict[str, dict[int, int]] = defaultdict(dict)
    for at, name in enumerate(names):
        cuts = [x.span() for x in re.finditer(r"[\W_]+?|(?<=[^\W\d_])(?=\d+$)", name)]
        splits = [
            ("", name),
            *((name[:start], name[stop:]) for start, stop in cuts),
            *((name[stop:], name[:start]) for start, stop in cuts[::-1]),
        ]
        for affix, rest in splits:
            if (output := matcher.find(rest)) is not None:
                groups[affix][at] = output
                break
    return dict(groups)


def bare_names(names: Sequence[str], outputs: Sequence[str]) -> list[str]:
    """One member's column names without what they share, as "prob_" in "prob_cat"."""
    groups = by_affix(names, outputs)
    affix = max(groups, key=lambda affix: len(groups[affix]), default=None)
    if affix is None:
        bare = [PROBABILITY_PREFIX.sub("", name) for name in names]
        is_prefixed = all(map(PROBABILITY_PREFIX.match, names)) and all(bare)
        return bare if is_prefixed and len(set(bare)) == len(bare) else list(names)
    around = rf"^{re.escape(affix)}[\W_]?|[\W_]{re.escape(affix)}$" if affix else "^"
    known = {at: outputs[output] for at, output in groups[affix].items()}
    return [known.get(at) or re.sub(around, "", name, count=1) for at, name in enumerate(names)]


def as_classes(texts: Iterable[str]) -> NDArray[Any]:
    """Sorted labels. Whole numbers sort as numbers, and become them if that loses nothing."""
    labels = sorted(set(texts))
    if not labels or not all(isinstance(loose(label), int) for label in labels):
        return np.array(labels, str)
    # Of several spellings of one number, the shortest stands for all.
    by_value = {loose(label): label for label in sorted(labels, key=len, reverse=True)}
    labels = [by_value[value] for value in sorted(by_value)]
    is_plain = all(str(loose(label)) == label and len(label) < 19 for label in labels)
    return np.array(labels).astype(np.int64 if is_plain else str)


def as_given_classes(texts: Sequence[str]) -> tuple[Any, ...]:
    """Labels in the order given, of the type that they would have in a file."""
    return tuple(np.array(texts).astype(as_classes(texts).dtype.type).tolist())
