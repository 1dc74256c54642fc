"""A model as its adapter converted it, before the user's arguments are applied."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from reform.errors import listing, unknown
from reform.former.adapters.base import MULTIPLE_TARGETS, create_refusal
from reform.former.predictor import CLASS_LINKS, Predictor
from reform.former.targets import name_classes
from reform.tables.reading import check_distinct
from reform.tables.spelling import tidy
from reform.tables.target import Number

# The links of a model whose output is its raw sum, which may be log odds.
RAW_LINKS = {"number": "identity", "classes": "logistic"}


@dataclass(frozen=True)
class ImportedModel:
    """`links` has the link for each kind of target that the model can predict.

    `kind` is the default one, or None if the user must choose. `names` is None if the model has
    none, and `classes` if they are 0, 1 and so on. `categories` has the value of each code of a
    categorical feature. The predictor's columns are named by their indices, unless it `is_named`.
    If it `is_strict`, the library's splits compare with `<`.
    """

    predictor: Predictor
    links: Mapping[str, str]
    kind: str | None
    names: list[str] | None = None
    classes: list[Any] | None = None
    categories: Mapping[int, list[Any]] = field(default_factory=dict)
    is_named: bool = False
    is_strict: bool = False

    def apply_arguments(
        self,
        feature_names: Sequence[Any] | None,
        kind: str | None,
        classes: Sequence[Any] | Mapping[Any, Any] | None,
        means: Mapping[Any, float] | None,
    ) -> tuple[Predictor, list[Any], list[str]]:
        """The predictor, its classes and its unused columns, for `from_estimator`'s arguments."""
        kind = kind or (self.kind if classes is None else "classes")
        if kind is None:
            raise ValueError(
                "The model does not record whether it predicts classes or a number. Say which "
                "with kind='classes' or kind='number'."
            )
        if kind not in self.links:
            own, asked = ("a number", "classes") if kind == "classes" else ("classes", "a number")
            raise ValueError(f"The model predicts {own}, not {asked}.")
        link, output_count = self.links[kind], len(self.predictor.intercept)
        if link not in CLASS_LINKS and output_count > 1:
            raise ValueError(MULTIPLE_TARGETS)
        named = self.predictor if self.is_named else self._name_features(feature_names)
        named = _set_means(named, {} if means is None else dict(means))
        if not (predictor := replace(named.used(), link=link)).features:
            raise ValueError("The model uses no column: it predicts the same for every row.")
        used = set(predictor.names)
        unused = [name for name in named.names if name not in used]
        if kind == "number":
            return replace(predictor, number=Number(0.0, 1.0, link != "identity")), [], unused
        codes = self.classes or list(range(max(output_count, 2)))
        return predictor, name_classes(codes, classes, None)[0], unused

    def _name_features(self, feature_names: Sequence[Any] | None) -> Predictor:
        width = len(self.predictor.features)
        names = self.names if feature_names is None else list(map(str, feature_names))
        if names is None:
            raise ValueError(
                f"The model has no column names. List its {width} columns, in the order "
                "that it was trained on, with feature_names=."
            )
        if len(names) != width:
            raise ValueError(f"Got {len(names)} feature names for {width} columns.")
        if self.names and names != self.names and set(names) == set(self.names):
            raise ValueError(
                f"The model's columns are {listing(self.names)}, in that order. Leave out "
                "feature_names=."
            )
        check_distinct(names)
        categories = {}
        for j, values in self.categories.items():
            categories[names[j]] = [None if value is None else tidy(value) for value in values]
            if len(set(categories[names[j]])) < len(values):
                cause = f"column {names[j]!r} has categories that differ only in spacing or quotes"
                raise create_refusal("The model", cause)
        predictor = self.predictor.renamed({str(j): name for j, name in enumerate(names)})
        return predictor.set_categories(categories)


def _set_means(predictor: Predictor, means: Mapping[Any, float]) -> Predictor:
    """`means` are in the columns' own units, under the features' names."""
    if means and predictor.trees:
        raise ValueError("`means` is for a linear model. Trees record where their rows went.")
    given = {str(name): mean for name, mean in means.items()}
    names = {feature.name for feature in predictor.features}
    for name in given.keys() - names:
        raise unknown("column", name, names)
    features = [
        replace(f, mean=float((given[f.name] - f.plus) / f.times)) if f.name in given else f
        for f in predictor.features
    ]
    return replace(predictor, features=features)
