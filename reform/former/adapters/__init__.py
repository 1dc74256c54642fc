"""One adapter for each library. `registry.py` selects it, and none imports its library eagerly.

An adapter's `describe_model` says how to call a fitted model. Its `import_model`, if it has one,
converts the model to a `Predictor`, which `verification.py` then compares with the model itself.
"""
