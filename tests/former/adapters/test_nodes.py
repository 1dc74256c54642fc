"""What `nodes.py` assumes of Treelite's raw fields and enum codes."""

import numpy as np
import pytest
from treelite import model_builder

from reform.former.adapters.nodes import convert_treelite, widen_thresholds


def build_model(dtype, operator, set_weight):
    """Feature 0 is split at 0.5. Its right branch sends categories 1 and 3 of feature 1 right."""
    builder = model_builder.ModelBuilder(
        threshold_type=dtype,
        leaf_output_type=dtype,
        metadata=model_builder.Metadata(2, "kRegressor", False, 1, [1], (1, 1)),
        tree_annotation=model_builder.TreeAnnotation(1, [0], [0]),
        postprocessor=model_builder.PostProcessorFunc("identity"),
        base_scores=[100.0],
    )
    builder.start_tree()
    for node, weight in enumerate([40, 10, 30, 24, 6]):
        builder.start_node(node)
        if node == 0:
            children = {"left_child_key": 1, "right_child_key": 2}
            builder.numerical_test(0, 0.5, default_left=True, opname=operator, **children)
        elif node == 2:
            children = {"left_child_key": 3, "right_child_key": 4}
            listed = {"category_list": [1, 3], "category_list_right_child": True}
            builder.categorical_test(1, default_left=False, **listed, **children)
        else:
            builder.leaf(float(node))
        set_weight(builder, weight)
        builder.end_node()
    builder.end_tree()
    return builder.commit()


@pytest.mark.parametrize(
    ("dtype", "operator", "set_weight", "at_threshold"),
    [
        ("float32", "<", model_builder.ModelBuilder.sum_hess, 103),
        ("float32", "<=", model_builder.ModelBuilder.sum_hess, 101),
        ("float64", "<=", model_builder.ModelBuilder.data_count, 101),
    ],
)
def test_treelite_fields_have_the_assumed_meaning(dtype, operator, set_weight, at_threshold):
    predictor = convert_treelite(build_model(dtype, operator, set_weight))
    rows = np.array([[0, 0], [np.nan, 0], [0.5, 0], [1, 2], [1, 3], [1, np.nan]])
    assert predictor.raw(rows)[:, 0].tolist() == [101, 101, at_threshold, 103, 104, 104]
    assert predictor.rows == 40
    assert predictor.trees.mean(1) == pytest.approx((10 * 1 + 24 * 3 + 6 * 4) / 40)


@pytest.mark.parametrize("compare", [np.less, np.less_equal])
def test_a_widened_threshold_is_the_last_float64_to_go_left(compare):
    thresholds = np.random.default_rng(0).normal(size=200) * 10.0 ** np.arange(-10, 10, 0.1)
    thresholds[::2] = thresholds[::2].astype(np.float32)
    widened = widen_thresholds(thresholds, compare is np.less)
    assert compare(widened.astype(np.float32), thresholds).all()
    assert not compare(np.nextafter(widened, np.inf).astype(np.float32), thresholds).any()
