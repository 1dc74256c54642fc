"""The paper's maths, as functions on arrays: EMIT, the semantic map, Eq. 9 and Bregman ADMM."""
