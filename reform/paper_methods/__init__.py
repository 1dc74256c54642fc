"""The paper's methods as estimators: REFORM-A, REFORM-B and the network."""
