"""What `reform adapt` and `reform choose` print."""

import shlex
from collections.abc import Collection
from pathlib import Path
from typing import Any

from reform.anchor.evaluation.estimate import COVERAGE
from reform.anchor.evaluation.summary import Evaluation
from reform.errors import listing
from reform.matching.report import Lineup, Suggestion

_MOST_SHOWN = 20
_OTHER_METRICS = {
    "auc": "AUC",
    "log_loss": "log loss",
    "calibration_error": "calibration error",
    "relative_rmse": "relative RMSE",
}
SAME_ROWS = (
    "The tables seem to hold the same rows. The former model has seen their labels, so its own "
    "score above is too good, and so is the adapted model's unless most of them are labelled here."
)


def columns(lineup: Lineup) -> list[str]:
    match, notes = lineup.match, lineup.notes
    return [
        _names("Shared columns", match.shared),
        _names("Lost columns", match.lost),
        _names("New columns", match.new),
        *(f"Left out column {name!r}: {why}" for name, why in match.left_out),
        "Shared columns that moved: cannot tell without enough former and current rows"
        if notes is None
        else f"Shared columns that moved ({len(notes):,}):{'' if notes else ' none'}",
        *(
            f"  {name!r}: {how.removeprefix('moved: ')}"
            for name, how in list((notes or {}).items())[:_MOST_SHOWN]
        ),
        *(
            [f"Suggested, and not applied ({len(lineup.suggestions):,}):"]
            if lineup.suggestions
            else []
        ),
        *(f"  {flags(each)}  # {each.evidence}" for each in lineup.suggestions),
    ]


def flags(suggestion: Suggestion) -> str:
    """Those that accept a suggestion, quoted for a shell."""
    was, now = suggestion.former_column, suggestion.column
    words = ["--rename", was, now] * (was != now)
    for pair in suggestion.values.items():
        words += ["--recode", was, *pair]
    return shlex.join(words)


def classes(before: set[Any], now: set[Any], markers: set[Any]) -> list[str]:
    changed = {"New classes": now - before, "Classes with no label": before - now}
    changed["Taken for no label"] = markers
    return [_names(title, sorted(map(str, names))) for title, names in changed.items() if names]


def verdict(result: Evaluation) -> list[str]:
    is_number = result.loss == "rmse"
    metric, title, digits = (
        ("rmse", "RMSE", ".3g") if is_number else ("accuracy", "Accuracy", ".2f")
    )

    def shown(estimate: list[float], digits: str) -> str:
        return "{} ({} to {})".format(*(f"{x:{digits}}" for x in estimate))

    def row(model: str, name: str) -> str:
        line = f"  {name:<24}{shown(result.estimate(model, metric), digits)}"
        if not is_number:
            line += f"  log loss {result.estimate(model, 'log_loss')[0]:.3f}"
        if model != "adapted":
            gain = result.estimate_gain(model).compute_interval()
            line += f"  gain on it {shown(gain, '+.3g' if is_number else '+.3f')}"
        return line

    return [
        f"Did reuse help? {result.verdict}. {title} on {result.count:,} left-out labels "
        f"({COVERAGE:.0%} interval), as an estimate for the whole table:",
        row("adapted", "the adapted model"),
        *(row(model, name) for model, name in result.alternatives.items()),
        "Adapted model, other metrics: "
        + ", ".join(
            f"{name} {shown(result.estimate('adapted', key), '.3f')}"
            for key, name in _OTHER_METRICS.items()
            if ("adapted", key) in result.estimates
        ),
    ]


def reliance(model: Any, paths: list[Path]) -> list[str]:
    if getattr(model, "trust_", 1) < 0.5:
        return ["The former model does not fit this table, so it was largely set aside."]
    if len(paths) < 2:
        return []
    shares = zip(paths, model.contributions_, strict=True)
    return ["What each contributed: " + ", ".join(f"{path} {share:.0%}" for path, share in shares)]


def _names(title: str, names: Collection[str]) -> str:
    return f"{title} ({len(names):,}): {listing(names, _MOST_SHOWN) or 'none'}"
