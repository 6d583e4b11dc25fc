"""Blend five classifiers on scikit-learn's handwritten digits."""

import numpy as np
from sklearn.datasets import load_digits
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import fastcombine as fc

X, y = load_digits(return_X_y=True)
X = X / 16
train, test = np.split(np.random.default_rng(0).permutation(len(y)), [1200])

members = {
    "logistic": LogisticRegression(max_iter=1000),
    "neighbours": KNeighborsClassifier(),
    "forest": RandomForestClassifier(random_state=0),
    "tree": DecisionTreeClassifier(random_state=0),
    "bayes": GaussianNB(),
}
P_train, P_test = {}, {}
for name, member in members.items():
    # Out of fold, so that the blend sees each member as it behaves on new rows.
    P_train[name] = cross_val_predict(member, X[train], y[train], method="predict_proba")
    P_test[name] = member.fit(X[train], y[train]).predict_proba(X[test])

model = fc.AutoClassifier().fit(P_train, y[train])

best = min(P_test, key=lambda name: log_loss(y[test], P_test[name]))
results = {
    "plain mean": fc.combine(P_test),
    f"best member ({best})": P_test[best],
    "AutoClassifier": model.predict_proba(P_test),
}
print(f"Log loss on {len(test)} held-out digits")
for title, probabilities in results.items():
    print(f"  {log_loss(y[test], probabilities):.2f}  {title}")
