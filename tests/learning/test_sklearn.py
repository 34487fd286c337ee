import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import estimator_checks_generator

import rulegen
from rulegen.sklearn import RuleClassifier, RuleRegressor

# The array API check runs only under a special setting of SciPy, and otherwise skips itself.
CHECKS = [
    pytest.param(estimator, check, id=f"{type(estimator).__name__}-{check.func.__name__}")
    for model in (RuleClassifier(), RuleRegressor())
    for estimator, check in estimator_checks_generator(model)
    if "array_api" not in check.func.__name__
]


@pytest.mark.parametrize(("estimator", "check"), CHECKS)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_a_raw_frame_gives_the_rules_of_learn_and_survives_a_grid_search_and_pickling(penguins):
    table = pd.read_csv(penguins)
    X, y = table.drop(columns="species"), table["species"]
    assert str(RuleClassifier().fit(X, y).model_) == str(rulegen.learn(table, "species"))
    search = GridSearchCV(RuleClassifier(), {"max_rules": [1, 4]}, cv=3).fit(X, y)
    assert search.best_params_ == {"max_rules": 4}
    assert pickle.loads(pickle.dumps(search)).score(X, y) > 0.95


def test_a_regressor_works_at_the_end_of_a_pipeline():
    X = np.random.default_rng(0).normal(size=(300, 3))
    y = np.where(X[:, 0] > 0, 10.5, 2.5)
    assert make_pipeline(StandardScaler(), RuleRegressor()).fit(X, y).predict(X).tolist() == y.tolist()


@pytest.mark.parametrize("classes", [["a", "A"], ["1", "2"], [" x", "NA"], [1.0, 2.0], [False, True]])
def test_classes_come_back_as_they_went_in(classes):
    X, y = np.repeat([[0.5], [1.5]], 20, axis=0), np.repeat(classes, 20)
    assert RuleClassifier().fit(X, y).predict(X).tolist() == y.tolist()
