"""The current task beside a former model, and the interface that all estimators share."""
