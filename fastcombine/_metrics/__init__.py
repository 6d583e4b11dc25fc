"""The metrics that people judge by, and the decision rules that suit them."""
