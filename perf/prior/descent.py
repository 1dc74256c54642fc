"""Fit the rule's tables by descending on the loss of rows that the posterior did not see."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from reform.anchor.posterior import Likelihood, Posterior
from reform.anchor.rule import FEATURES, INPUTS, PriorRule, RuleTable, Statistics
from reform.linalg.matrix import Array

_BATCH, _RATE = 16, 0.03
_PENALTY, _TABLE_PENALTY = 3e-4, 2e-2
# These differ mainly between tables, of which there are few, so they would overfit the means.
_OF_TABLES = """classes imbalance new_columns shared_columns new_share rows former_rows skill
certainty curvature curvature_by_skill synthetic explained_by_new agreement_with_new still moved
outside noise distilled_slope gaussians_slope labels_by_skill"""
# Where the descent starts, and what the penalty pulls toward.
_START_MEANS = {"guess": 0.9, "distilled": 0.1, "gaussians": 0.15, "trees": 0.4, "effects": 1.0}
_START_VARIANCES = {"intercept": 0.15, "new": 0.2, "new_bend": 0.03, "fourier": 0.1}
_USUAL_VARIANCE = 0.02
_SHARPNESS = 1.8


@dataclass(eq=False)
class Example:
    """One pick of labels in a task from a `table`, with its `test` rows and its latest `mode`.

    Its gradient is multiplied by `weight`.
    """

    table: str
    statistics: Statistics
    labelled: Likelihood
    test: Likelihood
    weight: float = 1.0
    mode: Array | None = None


def fit_meaning(statistics: list[dict[str, float]], unchanged: list[bool]) -> RuleTable:
    """Logistic regression of whether a task's shared columns kept their meaning."""
    names = list(statistics[0])
    values = np.array([list(each.values()) for each in statistics])
    scales = np.where(np.array(names) == "constant", 0.1, 1)
    model = LogisticRegression(alpha=0.1, fit_intercept=False, max_iter=1000)
    weights = model.fit(values / scales, unchanged).coef_[0] / scales
    # EM amplifies pseudo-labels that are half trusted, so the odds are sharpened.
    weights = _SHARPNESS * weights - (np.array(names) == "constant")
    return RuleTable(
        names, np.column_stack([values.min(axis=0), values.max(axis=0)]), weights[:, None]
    )


def loss_and_slopes(rule: PriorRule, example: Example) -> tuple[float, list[Array]]:
    """The log of the test loss, and its gradient in the rule's four last tables.

    The mode moves with the prior as the implicit function theorem says, so the gradient needs just
    one more product with the posterior's covariance.
    """
    statistics, test = example.statistics, example.test
    prior = rule.prior(statistics)
    posterior = Posterior.of(
        prior, example.labelled, example.mode if len(example.labelled.targets) else None
    )
    example.mode, expected = posterior.mode, test.expected(posterior.mode)
    # A number is judged by its RMSE. The floor keeps a nearly solved task from ruling the fit.
    power, floor = (1, 0.02) if test.target.names else (0.5, 0.005)
    loss = test.loss(expected) + floor
    of_means = posterior.covariance_times(power * test.gradient(expected) / loss) / prior.variance
    of_logs = of_means * (posterior.mode - prior.mean)

    task, count = rule.means.read(statistics.of_task), len(statistics.inputs)
    low, high = np.array(list(INPUTS.values())).T
    shares = expit(task @ rule.means.weights)
    means = np.bincount(statistics.inputs, of_means[:count] * statistics.gates, len(INPUTS))
    variances = np.bincount(statistics.inputs, of_logs[:count], len(INPUTS))
    by_kind = statistics.memberships
    by_kind *= of_logs[count:].reshape(-1, statistics.outputs).sum(axis=1)[:, None]
    return power * np.log(loss), [
        np.outer(task, means * (high - low) * shares * (1 - shares)),
        np.outer(task, variances),
        np.outer(task, by_kind.sum(axis=0)),
        rule.features.read(statistics.of_features).T @ by_kind,
    ]


def fit_rule(meaning: RuleTable, examples: list[Example], epochs: int) -> PriorRule:
    """By Adam (Kingma and Ba, 2015), on standardised statistics and with a ridge penalty."""
    start = starting_rule(meaning, examples)
    names = "means", "variances", "kinds", "features"
    of_tasks = _standardising(np.array([start.means.read(x.statistics.of_task) for x in examples]))
    of_features = np.vstack([start.features.read(x.statistics.of_features) for x in examples[::10]])
    maps = [of_tasks] * 3 + [np.diag(1 / np.maximum(of_features.std(axis=0), 0.3))]
    changes, first, second = (
        [0 * getattr(start, name).weights for name in names] for _ in range(3)
    )
    penalties = [np.full((len(change), 1), _PENALTY) for change in changes]
    penalties[0][np.isin(start.means.statistics, _OF_TABLES.split())] = _TABLE_PENALTY
    for penalty in penalties[:3]:
        penalty[0] = 0  # The constant.

    def current() -> PriorRule:
        tables = {name: getattr(start, name) for name in names}
        return replace(
            start,
            **{
                name: replace(table, weights=table.weights + matrix @ change)
                for (name, table), matrix, change in zip(tables.items(), maps, changes, strict=True)
            },
        )

    random = np.random.default_rng(0)
    order = np.concatenate([random.permutation(len(examples)) for _ in range(epochs)])
    batches = np.array_split(order, len(order) // _BATCH)
    for step, batch in enumerate(batches, 1):
        rule, totals = current(), [0 * change for change in changes]
        for place in batch:
            found = loss_and_slopes(rule, examples[place])[1]
            slopes = [matrix.T @ slope for matrix, slope in zip(maps, found, strict=True)]
            # One wild task must not throw the rule off.
            size = max(np.sqrt(sum((slope**2).sum() for slope in slopes)), 1)
            size /= examples[place].weight
            totals = [total + slope / size for total, slope in zip(totals, slopes, strict=True)]
        rate = _RATE * min(step / 20, 1) * (1 - step / (len(batches) + 1))
        for change, total, penalty, mean, square in zip(
            changes, totals, penalties, first, second, strict=True
        ):
            slope = total / len(batch) + penalty * change
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope**2 - square)
            change -= rate * mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-5)
    return current()


def average_rules(first: PriorRule, second: PriorRule, share: float) -> PriorRule:
    """The mean of two rules from the same examples, in which `second` has the weight `share`."""
    tables = zip(vars(first).values(), vars(second).values(), strict=True)
    return PriorRule(
        *(replace(a, weights=(1 - share) * a.weights + share * b.weights) for a, b in tables)
    )


def starting_rule(meaning: RuleTable, examples: list[Example]) -> PriorRule:
    """One prior for all tasks."""
    tasks = [each.statistics.of_task for each in examples]
    of_tasks = {name: np.array([task[name] for task in tasks]) for name in tasks[0]}
    features = [each.statistics.of_features for each in examples]
    of_features = {name: np.concatenate([x[name] for x in features]) for name in features[0]}

    def table(values: dict[str, Array], constants: Array) -> RuleTable:
        weights = np.zeros((len(values), len(constants)))
        weights[0] = constants
        return RuleTable(
            list(values), np.array([[x.min(), x.max()] for x in values.values()]), weights
        )

    shares = [
        (_START_MEANS.get(name, 0) - low) / (high - low) for name, (low, high) in INPUTS.items()
    ]
    return PriorRule(
        meaning,
        table(of_tasks, logit(shares)),
        table(of_tasks, np.log(np.full(len(INPUTS), _USUAL_VARIANCE))),
        table(of_tasks, np.log([_START_VARIANCES.get(name, _USUAL_VARIANCE) for name in FEATURES])),
        table(of_features, np.zeros(len(FEATURES))),
    )


def _standardising(values: Array) -> Array:
    """Turns weights on standardised statistics into weights on these. The first is the constant."""
    scales = 1 / np.maximum(values.std(axis=0), 0.2)
    matrix = np.diag(scales)
    matrix[0] = -values.mean(axis=0) * scales
    matrix[0, 0] = 1
    return matrix
