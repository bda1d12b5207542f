"""Logistic regression for "hot" (Klubička and Fernandez, 2018), and ridge regression as its twin for the size."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator
from pydantic import PositiveFloat
from scipy.sparse import csr_array, hstack

from ripplecast.arrays import sigmoid
from ripplecast.learning.ridge import Ridge
from ripplecast.questions.popularity.examples import Examples
from ripplecast.questions.popularity.features import Scaler
from ripplecast.questions.popularity.literature.common.columns import has_both_classes
from ripplecast.questions.popularity.model import Estimate, PopularityModel
from ripplecast.settings import Settings
from ripplecast.text.tfidf import Tfidf


class LogisticConfig(Settings):
    c: PositiveFloat = 1.0  # the inverse of the classifier's L2 penalty
    penalty: PositiveFloat = 3.0  # the regression's


class Logistic(PopularityModel):
    config: LogisticConfig
    drafts = True
    most_examples = 50_000

    def learn(self, examples: Examples, rng: Generator) -> None:
        from sklearn import linear_model

        self.scaler, self.tfidf = Scaler.fit(examples.features), Tfidf.fit(examples.text, characters=False)
        terms, hot = self._terms(examples), examples.total >= self.hot
        size = linear_model.Ridge(self.config.penalty).fit(terms, examples.log_growth)
        self.size, self.odds = Ridge(size.coef_, size.intercept_), None
        if has_both_classes(hot):
            odds = linear_model.LogisticRegression(C=self.config.c, solver="newton-cg").fit(terms, hot)
            self.odds = Ridge(odds.coef_[0], odds.intercept_)

    def estimate(self, examples: Examples) -> Estimate:
        terms = self._terms(examples)
        return Estimate(self.size.predict(terms), sigmoid(self.odds.predict(terms)) if self.odds else None)

    def _terms(self, examples: Examples) -> csr_array:
        blank = csr_array((len(examples), 1))  # scikit-learn needs a column, even where nothing varies
        parts = blank, csr_array(self.scaler(examples.features)), self.tfidf.transform(examples.text)
        return hstack(parts, format="csr", dtype=np.float64)
