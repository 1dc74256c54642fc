"""The adapted model, which every estimator returns: it predicts, explains and checks rows."""
