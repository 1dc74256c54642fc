"""Where each method that ships with the harness runs by default. Any other runs everywhere."""

from reform.bench.present.paper import TABLE1_METHODS

# What a practitioner would try. They are the bar in the experiment `labels`.
RIVALS = [
    "old_model", "shared_boost", "new_boost", "new_forest", "pooled_boost", "residual_boost",
    "stacked", "shared_ridge", "new_ridge", "base_rate", "shared_logistic", "recalibrated",
    "extended", "rival_mean",
]  # fmt: skip
_RIVALS_IN_TABLE_1 = ["pooled_boost", "new_forest"]
_MADE_FOR_FEW_SHOTS = [
    "coot", "former_only", "hfa", "impute", "label_spreading", "lssvm", "lssvm_a", "lssvm_ot",
    "lssvm_sinkhorn", "majority", "mlp_direct", "mlp_scratch", "mmdt", "opid", "otl", "reform_a",
    "reform_a_ensemble", "reform_b", "reform_b_ensemble", "reform_mlp", "self_training",
    "shared_only", "svm",
]  # fmt: skip
_ANCHORS = ["anchor", "anchor_chain", "anchor_first", "anchor_last"]
# These choose their rows, or start from a booster, as only the experiment `labels` asks.
_ANCHORS_FOR_LABELS = ["anchor_booster", "anchor_chosen", "anchor_unsure", "anchor_centres"]
# The paper's six, Anchor, and the method with the best mean in Table 1 beside it.
_DRAWN = [*TABLE1_METHODS, "anchor", "impute"]
_DEFAULT_TABLE1_METHODS = [*_DRAWN, "hfa"]
TITLES = {
    "reform_a": "REFORM-A", "reform_b": "REFORM-B", "opid": "OPID", "lssvm_a": "LSSVM-A",
    "lssvm_ot": "LSSVM-OT", "svm": "SVM", "lssvm": "LSSVM", "hfa": "HFA", "mmdt": "MMDT",
    "otl": "OTL", "anchor": "Anchor",
}  # fmt: skip
# Those that config.yaml comes with.
USUAL_SETTINGS: dict[str, dict[str, object]] = {
    "reform_a_ensemble": {"with_lssvm": True},
    "reform_b_ensemble": {"with_lssvm": True},
    "anchor_first": {"only": 0},
    "anchor_last": {"only": -1},
}


def is_built_in(method: str) -> bool:
    return method in (*RIVALS, *_MADE_FOR_FEW_SHOTS, *_ANCHORS, *_ANCHORS_FOR_LABELS)


def is_selected(method: str, experiment: str, suite: str, group: str) -> bool:
    """Whether the method runs under `methods: default` or `methods: all`, which is the `group`."""
    if not is_built_in(method):
        return True
    if experiment == "curves":
        return method in _DRAWN
    if experiment == "labels":
        return method not in _MADE_FOR_FEW_SHOTS
    if group == "default" and suite != "applications":
        return method in _DEFAULT_TABLE1_METHODS
    if method in _ANCHORS_FOR_LABELS:
        return False
    return method not in RIVALS or (suite != "applications" and method in _RIVALS_IN_TABLE_1)
