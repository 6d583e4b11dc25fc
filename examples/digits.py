"""Blend five classifiers on scikit-learn's handwritten digits."""

import numpy as np
from sklearn.datasets import load_digits
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import fastcombine as fc

X, y = load_digits(return_X_y=True)
X = X / 16
# The members, the weights and the verdict each get their own rows.
train, fit, test = np.split(np.random.default_rng(0).permutation(len(y)), 3)

members = {
    "logistic": LogisticRegression(max_iter=1000),
    "neighbours": KNeighborsClassifier(),
    "forest": RandomForestClassifier(random_state=0),
    "tree": DecisionTreeClassifier(random_state=0),
    "bayes": GaussianNB(),
}
for member in members.values():
    member.fit(X[train], y[train])
P_fit, P_test = (
    {name: m.predict_proba(X[rows]) for name, m in members.items()} for rows in (fit, test)
)

model = fc.MinVarianceClassifier().fit(P_fit, y[fit])


def brier(probabilities):
    return np.square(probabilities - np.eye(10)[y[test]]).sum(axis=1).mean()


print("Weights, averaged over the classes")
for name, weight in zip(members, model.weights_.mean(axis=0), strict=True):
    print(f"  {weight:.3f}  {name}")

best = min(P_test, key=lambda name: brier(P_test[name]))
print("Held-out Brier score (lower is better)")
print(f"  {brier(model.predict_proba(P_test)):.4f}  minimum-variance blend")
print(f"  {brier(P_test[best]):.4f}  best member ({best})")
print(f"  {brier(fc.combine(P_test)):.4f}  plain mean")
