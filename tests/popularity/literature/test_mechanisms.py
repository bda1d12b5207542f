"""Each mechanistic model gives back the parameters that its data was simulated with."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.optimize import approx_fprime
from scipy.signal import lfilter

from ripplecast.questions.popularity.literature.arma import coefficients
from ripplecast.questions.popularity.literature.common.excitation import excitation
from ripplecast.questions.popularity.literature.hawkes import expected_growth
from ripplecast.questions.popularity.literature.sir import Sir
from ripplecast.questions.popularity.underway import labelled
from tests.popularity.literature.cascades import DAY, HOUR, TASK, along, ask, corpus_of, fit, hawkes

HOURS = np.append(0, np.geomspace(1e-3, 24, 600))
MEAN_MARK = np.log1p([2, 20, 400]).mean()


def events_of(cascades):
    return labelled(corpus_of([*cascades, *[[1.0]] * 20]), TASK, np.random.default_rng(0)).events


def solved(slope, start):
    return solve_ivp(slope, (0, 24), start, t_eval=HOURS, method="LSODA", rtol=1e-9, atol=1e-9).y


def sir_curve(audience, b, g):
    def slope(_, state):
        caught = b * state[0] * state[1] / (audience + 1)
        return -caught, caught - g * state[1]

    return audience - solved(slope, [audience, 1])[0]


def bass_curve(audience, p, q):
    return solved(lambda _, n: (p + q * n / audience) * (audience - n), [0])[0]


def plain_hawkes_likelihood(logs, ages, marks):
    alpha, beta, gamma, theta, c = np.exp(logs)
    sources, pull = np.append(0, ages), np.append(alpha, gamma * marks * np.exp(-beta * ages))
    lags = ages[:, None] - sources
    felt = (lags > 0) | (np.arange(len(sources)) == 0)
    rates = (felt * theta * c**theta / (np.abs(lags) + c) ** (1 + theta)) @ pull
    return np.log(rates).sum() - pull @ (1 - (c / (HOUR - sources + c)) ** theta)


@pytest.mark.parametrize("parameters", [(30, 1e-4, 0.5, 0.6, 200), (2, 1e-3, 0.9, 0.05, 1), (9, 1e-6, 2, 2.5, 4000)])
def test_the_linear_time_likelihood_and_its_gradient_match_the_double_sum(parameters):
    rng = np.random.default_rng(0)
    ages = np.sort(np.append([0, 0, 7, 7, 7], rng.integers(0, HOUR, 80))).astype(float)
    events, marks, logs = events_of([ages]), rng.uniform(0.5, 3, len(ages)), np.log(parameters)
    padded = np.concatenate([[0], marks, np.zeros(len(events.age) - len(marks) - 1)])
    value, slope, _ = excitation(events, padded, np.full(len(events), float(HOUR)))(np.array([0]), logs[None])
    assert value[0] == pytest.approx(plain_hawkes_likelihood(logs, ages, marks), abs=0.05)
    assert slope[0] == pytest.approx(approx_fprime(logs, plain_hawkes_likelihood, 1e-6, ages, marks), abs=0.1)


def test_the_hawkes_forecast_is_the_mean_of_simulated_futures():
    rng, parameters = np.random.default_rng(0), (200, 2e-5, 0.22, 0.6, 300)
    runs = [hawkes(rng, *parameters) for _ in range(150)]
    events = events_of([ages for ages, _ in runs]).take(np.arange(len(runs)))
    marks = np.concatenate([np.append(0, np.log1p(marks[ages <= HOUR])) for ages, marks in runs])
    growth = expected_growth(events, marks, MEAN_MARK, np.tile(parameters, (len(runs), 1)), HOUR, DAY)
    assert growth.mean() == pytest.approx(np.mean([(ages > HOUR).sum() for ages, _ in runs]), rel=0.04)


def test_hawkes_recovers_its_parameters_and_tells_cascades_apart():
    rng, gammas = np.random.default_rng(0), np.tile([0.08, 0.22], 20)
    ages, followers = zip(*(hawkes(rng, 600, 0.2 / HOUR, gamma, 0.8, 60) for gamma in gammas), strict=True)
    corpus = corpus_of(ages, followers)
    found = ask(fit("hawkes", corpus), corpus, range(len(gammas)))
    truth = {"direct_reposts": 600, "fading_rate": 0.2, "kernel_exponent": 0.8, "kernel_seconds": 60}
    assert {name: found[name].median() for name in truth} == pytest.approx(truth, rel=0.25)
    for start, gamma in enumerate(gammas[:2]):
        branching = found["branching_factor"].gather_every(2, start).median()
        assert branching == pytest.approx(gamma * MEAN_MARK * np.exp(-0.2), abs=0.08)


@pytest.mark.parametrize(
    ("name", "curve", "truth"),
    [
        ("bass", bass_curve, {"audience": 900, "outside_pull": 0.3, "imitation": 3}),
        ("sir", sir_curve, {"audience": 900, "infection_rate": 16, "recovery_rate": 5}),
    ],
)
def test_a_diffusion_curve_recovers_each_cascades_parameters(name, curve, truth):
    rng = np.random.default_rng(0)
    planted = np.array(list(truth.values())) * rng.lognormal(0, [0.5, 0.15, 0.15], (40, 3))
    cascades = [along(rng, HOURS, np.maximum.accumulate(curve(*row))) for row in planted]
    corpus = corpus_of(cascades)
    found = ask(fit(name, corpus), corpus, range(len(planted)))
    assert (np.median(np.abs(np.log(found[list(truth)].to_numpy() / planted)), axis=0) < 0.2).all()
    assert np.median(np.abs(found["curve_forecast"].to_numpy() / [len(ages) for ages in cascades] - 1)) < 0.05


@pytest.mark.parametrize("parameters", [(500, 8, 3), (1e6, 100, 101), (50, 300, 0.1), (3, 0.2, 0.1)])
def test_the_sir_curve_matches_a_general_solver(parameters):
    coarse = slice(0, None, 60)
    found = Sir.curve(np.array([parameters], float), HOURS[coarse].copy())[0]
    assert found == pytest.approx(sir_curve(*parameters)[coarse], rel=5e-3, abs=1e-3)


def test_arma_recovers_its_coefficients():
    series = lfilter([1, 0.4], [1, -0.5, -0.3], np.random.default_rng(0).normal(size=(300, 200)))
    phi, theta = coefficients(series)
    assert [*phi, theta] == pytest.approx([0.5, 0.3, 0.4], abs=0.03)


def test_arma_carries_a_cascades_lead_forward_and_shows_its_coefficients():
    rng = np.random.default_rng(0)
    logs = 3 + lfilter([1, 0.3], [1, -0.6, -0.3], rng.normal(0, 0.15, (60, 74)))[:, 50:]
    counts = np.round(np.expm1(logs)).astype(int)
    corpus = corpus_of([np.repeat(np.arange(24) * 300 + 150, row) for row in counts])
    found = ask(fit("arma", corpus, TASK.model_copy(update={"horizon": 2 * HOUR})), corpus, range(60))
    assert found["ar1"][0] + found["ar2"][0] == pytest.approx(0.9, abs=0.05)
    ahead = found["curve_forecast"] - found["observed"]
    assert np.corrcoef(ahead, counts[:, 12:].sum(axis=1))[0, 1] > 0.5
    assert ahead.mean() == pytest.approx(counts[:, 12:].sum(axis=1).mean(), rel=0.1)


def test_acceleration_recovers_the_line_that_growth_was_drawn_from():
    rng = np.random.default_rng(0)
    quarters = rng.integers(5, 60, (150, 4))
    acceleration = np.log1p(quarters[:, 3]) - np.log1p(quarters[:, 2])
    growth = np.round(2 ** (1 + np.log1p(quarters.sum(axis=1)) + 0.7 * acceleration) - 1).astype(int)
    ages = [450, 1350, 2250, 3150, 2 * HOUR]
    corpus = corpus_of([np.repeat(ages, row) for row in np.column_stack([quarters, growth])], no_calendar=True)
    model = fit("acceleration", corpus, activity=False)
    assert model.line.slopes == pytest.approx([1, 0.7], rel=0.12)
    assert ask(model, corpus, range(150))["acceleration"].to_numpy() == pytest.approx(acceleration)
