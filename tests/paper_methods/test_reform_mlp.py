import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import QuantileTransformer, StandardScaler

from reform import ReformMLP


def network(*steps):
    return make_pipeline(*steps, MLPClassifier((16, 8), max_iter=60, random_state=0))


def test_a_network_moved_to_renamed_columns_in_new_units_is_the_same_network(tables, former):
    trained = network(StandardScaler()).fit(tables.old, tables.old_y)
    X = tables.old.rename(columns={f"c{j}": f"n{j}" for j in range(10)}).iloc[:, ::-1] * 7 + 3
    moved = ReformMLP(former, trained, smoothing=0, softening=1).fit(X)
    assert_allclose(moved.predict_proba(X), trained.predict_proba(tables.old), atol=1e-4)


def test_the_penalty_holds_every_layer_near_its_prior(tables, former):
    trained = network().fit(tables.old, tables.old_y)[-1]
    models = [ReformMLP(former, trained, penalty=p).fit(tables.new, tables.few) for p in (0, 100)]
    free, held = (np.abs(m.model_.network.coefs_[1] - trained.coefs_[1]).max() for m in models)
    assert held < free / 10
    assert models[0].score(tables.new, tables.new_y) > 0.75


def test_a_network_behind_a_nonlinear_step_is_refused(tables, former):
    trained = network(QuantileTransformer(n_quantiles=50)).fit(tables.old, tables.old_y)
    with pytest.raises(ValueError, match="Only linear steps"):
        ReformMLP(former, trained).fit(tables.new, tables.few)
