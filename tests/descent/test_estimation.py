import math

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import distributions as d

from mcrl_torch.descent.distributions import IN_CIRCLE, Die, exact_expectation
from mcrl_torch.descent.estimation import BLOCK, Estimator, running_moments
from mcrl_torch.descent.formula import Formula


@pytest.mark.parametrize(
    ("text", "distribution", "truth", "samples", "confidence"),
    [
        ("x", Die(), 3.5, 200, 0.95),
        (IN_CIRCLE, d.Uniform(0, 1), math.pi, 1000, 0.95),
        ("x^2", d.Normal(0, 1), 1, 1000, 0.95),
        ("x", d.Normal(2, 3), 2, 3, 0.95),  # 1.96 standard errors would cover only 81%
        ("x", Die(), 3.5, 200, 0.6),
    ],
)
def test_intervals_cover_as_often_as_they_claim(text, distribution, truth, samples, confidence):
    formula, repeats = Formula(text), 1000
    runs = (Estimator(formula, distribution, samples, i, confidence, truth) for i in range(repeats))
    coverage = np.mean([bool(each.run().summary()["covered"]) for each in runs])
    assert abs(coverage - confidence) < 3.5 * math.sqrt(confidence * (1 - confidence) / repeats)


@settings(derandomize=True, database=None, deadline=None, max_examples=40)
@given(st.integers(2, 60), st.integers(1, 70), st.sampled_from([0, -3, 1e9]))
def test_running_moments_agree_with_numpy_in_any_blocks(length, block, mean):
    values = np.random.default_rng(length).normal(mean, size=length)
    counts = np.unique([*range(2, length, 7), length])
    blocks = iter(torch.from_numpy(values).split(block))
    means, variances, share = running_moments(blocks, torch.from_numpy(counts).double())
    assert means.tolist() == pytest.approx([values[:n].mean() for n in counts], rel=1e-12)
    assert variances.tolist() == pytest.approx([values[:n].var(ddof=1) for n in counts])
    squares = (values - values.mean()) ** 2
    assert share == pytest.approx(squares.max() / squares.sum(), rel=1e-4)


def test_every_sample_is_drawn_and_only_a_block_at_a_time():
    shapes = []

    class Watched(Die):
        def sample(self, sample_shape=()):
            shapes.append(tuple(sample_shape))
            return super().sample(sample_shape)

    end = Estimator(Formula("x + y"), Watched(), samples=3 * BLOCK + 5).run().summary()
    assert shapes == [(2, BLOCK)] * 3 + [(2, 5)]
    assert end["standard_error"] == pytest.approx(math.sqrt(35 / 6 / end["samples"]), rel=0.01)


def test_the_seed_alone_decides_and_the_global_generator_is_left_alone():
    before = torch.get_rng_state()
    means = [Estimator(Formula("x"), d.Normal(0, 1), 50, seed).run().means for seed in (1, 2, 1)]
    assert means[0].equal(means[2]) and not means[0].equal(means[1])
    assert torch.get_rng_state().equal(before)


@pytest.mark.parametrize(
    ("text", "distribution", "truth"),
    [
        ("x", Die(20), 10.5),
        ("max(x, y)", Die(), 161 / 36),
        ("x + y == 7", Die(), 1 / 6),
        ("x^3", d.Categorical(torch.tensor([0.2, 0.3, 0.5])), 4.3),
        ("2^k", d.Binomial(3, 0.5), 1.5**3),
        ("t", d.Exponential(4.0), 0.25),
        ("x ** 2", d.Normal(2, 3), 13),
        ("4*(x^2+y^2<=1)", d.Uniform(-1, 1), math.pi),
        (IN_CIRCLE, d.Uniform(0, 2), None),
        (IN_CIRCLE, d.Normal(0, 1), None),
        ("x^4", d.Normal(0, 1), None),
        ("x", d.Cauchy(0, 1), None),
        ("+".join("abcdfghijk"), Die(), None),
    ],
)
def test_the_truth_is_right_or_absent(text, distribution, truth):
    assert exact_expectation(Formula(text), distribution) == (truth and pytest.approx(truth))


@pytest.mark.parametrize(("text", "samples"), [("x", 1), ("0.1 + (x > 6)", 500)])
def test_samples_that_never_differ_give_no_interval(text, samples):
    end = Estimator(Formula(text), Die(), samples).run().summary()
    assert np.isnan(end["interval"]).all() and end["covered"] is None
