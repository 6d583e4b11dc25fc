"""scikit-learn estimators: thin shells around the methods."""
