"""Anchor's size limits, and the numbers of its inputs. Those of its prior are in rule.json."""

from dataclasses import dataclass

from reform.learners.ensemble import EnsembleSettings

PICKS = ("infer", "at_random", "by_class")


@dataclass(frozen=True)
class Options:
    """Those that `Anchor` takes by their own names."""

    neighbours: int = 7
    steps: int = 3
    transport_weight: float = 3.0
    cautious: bool = True
    picked: str = "infer"


@dataclass(frozen=True)
class AnchorSettings(EnsembleSettings):
    """Pass `Anchor(settings=AnchorSettings(...))` to tune or ablate. The defaults suit most use.

    Each field is explained where it is defined, in `reform/anchor/settings.py`. `without` names
    inputs and kinds of features to leave out.

    Examples
    --------
    >>> from reform import Anchor, AnchorSettings
    >>> Anchor(settings=AnchorSettings(without=("trees",))).settings.without
    ('trees',)
    """

    # Inputs and kinds of features to leave out, by their names in rule.json.
    without: tuple[str, ...] = ()

    # The sample: at most about this many labelled rows, and as many unlabelled ones.
    most_rows: int = 5000
    rows_kept_of_a_class: int = 20

    # Units. The tolerance is in sampling errors. A factor must be `least_factor` to count, and
    # `certain_factor` to need no label. Otherwise the labels must give `units_evidence`, in log
    # odds. A population can narrow by `least_narrowing`, and put `apart_share` past its range.
    least_rows_for_units: int = 20
    units_tolerance: float = 1.8
    least_factor: float = 1.45
    units_evidence: float = 3
    certain_factor: float = 8
    least_narrowing: float = 0.35
    apart_share: float = 0.85

    # The former model's own trees replace those of synthetic rows as the share of their importance
    # that was lost falls from `most_lost` to 0.
    synthetic_copies: float = 3
    synthetic_rows: tuple[int, int] = (3000, 12_000)
    most_lost: float = 0.35

    # How the shared columns moved, in standard deviations. The odds are for a change of class
    # shares, no change, a free move of the population, and a selection by one column.
    most_traits: int = 40
    usual_move: float = 0.015
    share_spread: float = 0.5
    population_moves: tuple[float, ...] = (0.07, 0.2, 0.6)
    selection_move: float = 0.5
    move_odds: tuple[float, ...] = (1, 4, 1, 1)
    strange_move: float = 0.15

    # The log odds that a former model beats chance must pass this for it to be half trusted.
    least_evidence: float = 2.5
    # Shared columns whose shapes and correlations are compared between the tables.
    most_compared: int = 200
    # For testing a former score on the labels: the share of labels that are assumed to be noise,
    # and the slopes at which the score is tried.
    label_noise: float = 0.1
    sharpnesses: tuple[float, ...] = (0.5, 1.5)
    # With several former models, the share of each one's variance that is its own noise.
    former_noise: float = 0.06

    # Class counts within about this ratio were picked evenly. The shares then take this power.
    even_tolerance: float = 0.02
    even_power: float = 0.75

    # For a number, the noise that the former model leads one to expect counts as so many labels,
    # and is at least this share of the target's variance.
    noise_labels: float = 5
    least_noise: float = 0.03

    # The forest that repeats the former score from the new columns.
    distilled_trees: int = 16
    least_for_distilling: int = 60
    most_distilled_rows: int = 3000
    most_distilled_columns: int = 64

    # The Gaussians. Without `groups`, each class is one. Dividing the scores by the temperature
    # shares a row among several groups, which steadies the groups' new means.
    groups: bool = True
    group_temperature: float = 2
    # An F ratio up to this is what shuffled labels give.
    chance_separation: float = 1.5
    # Below this weight of the former Gaussians, EM learns the shared columns anew.
    least_former_weight: float = 0.5
    gaussians_in_em: float = 0.6
    prior_in_em: float = 0.5
    transport_smoothing: float = 0.1

    # The graph. Its noise level is this quantile of the axes' variances.
    graph_axes: int = 30
    noise_quantile: float = 0.3
    rows_for_a_neighbour: int = 10
    # Label spreading, of the pseudo-labels and then of the labels: the share that is passed on at
    # each step, the steps, a floor that is added before taking logs, and the weight of the result.
    pseudo_label_reach: float = 0.8
    pseudo_label_steps: int = 6
    pseudo_label_floor: float = 1e-3
    pseudo_label_weight: float = 1.25
    label_reach: float = 0.85
    label_steps: int = 15
    label_floor: float = 0.3
    label_weight: float = 1.6

    # The linear discriminant. Outside its principal axes, class means are mostly noise, so they
    # get less weight there.
    axes: int = 60
    shrinkage: float = 0.15
    outside_weight: float = 0.1
    # A group's mean is shrunk toward its class's, which counts as this many rows.
    group_penalty: float = 4

    # EM. Its kinds of evidence overlap, so each log-likelihood is weighted.
    em_columns: float = 0.7
    em_former: float = 0.6
    em_graph: float = 0.25
    em_balance: float = 0.6
    balance_steps: int = 6
    # Class shares are imposed at half strength on this many rows for each class.
    balance_rows: float = 3
    # EM's final model. It is trained on its own pseudo-labels and so is overconfident. Its scores
    # are multiplied by `confidence`.
    final_columns: float = 0.7
    final_former: float = 0.5
    confidence: float = 0.3

    # The features. Ridge penalties for the residuals, in rows, and for the guess, in variances.
    most_features: int = 64
    residual_penalty: float = 20
    guess_penalty: float = 0.3
    least_for_fourier: int = 30
    fourier_frequencies: int = 64
    fourier_scale: float = 1.4

    # The boosted trees on the labels.
    most_binned: int = 128
    labels_to_pick_columns: int = 300
    # With more classes than this, they get fewer rounds.
    many_classes: int = 40
    least_for_trees: int = 40
    # At 100 labels and at 10,000.
    boost_depth: tuple[int, int] = (3, 8)
    boost_features: float = 0.5
    most_boost_features: int = 32
    boost_cuts: int = 2
    boost_repeats: int = 2
    # Rounds, for each root of the number of labels.
    boost_rounds: float = 1.3
    most_boost_rounds: int = 120
    boost_rate: float = 0.2
    boost_penalty: float = 1
    most_split_rows: int = 10_000
    folds: int = 3
    # With more labels than this, half as many fit the weights, and the rest grow the trees.
    # The trees then have a fixed shape, which is set in corrections.py.
    most_held_out: int = 30_000
