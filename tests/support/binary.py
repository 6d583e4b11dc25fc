"""The classifiers, as scikit-learn's checks can feed them."""

import fastcombine as fc


class TwoClasses:
    """The checks pass any matrix of floats, which for two classes is one score a member."""

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


CLASSIFIERS = [
    type(name, (TwoClasses, getattr(fc, name)), {"__module__": __name__})
    for name in fc.__all__
    if name.endswith("Classifier")
]
globals().update({kind.__name__: kind for kind in CLASSIFIERS})  # so that they can be pickled
