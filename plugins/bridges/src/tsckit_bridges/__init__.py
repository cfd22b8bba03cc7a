"""The classifiers of scikit-learn, aeon and river, under tsckit's contracts."""
