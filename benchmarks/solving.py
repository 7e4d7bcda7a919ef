"""`solve` against QuantEcon's DiscreteDP, and the cost of building a large environment.

Both solvers get a model that is already built. QuantEcon gets its sparse form, a tolerance of 1e-8,
and its fastest method for each problem. `solve` always goes on to the last digits.
"""

from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib.util import find_spec
from multiprocessing import get_context

import numpy as np
from scipy import sparse, stats

import mcrl_torch as mc
from benchmarks.timing import Row, best_seconds, seconds
from mcrl_torch.solving.tasks import recent_solver

EPSILON = 1e-8
ALMOST_ONE = 1 - 1e-9  # QuantEcon refuses gamma 1


def random_transitions(states, actions, successors):
    rng, pairs = np.random.default_rng(0), states * actions
    row = np.arange(pairs).repeat(successors)
    chances = rng.dirichlet(np.ones(successors), pairs).ravel()
    targets, rewards = rng.integers(states, size=row.size), rng.random(pairs).repeat(successors)
    return mc.Transitions(row // actions, row % actions, targets, chances, rewards)


def random_table(states, actions, successors):
    return mc.TabularEnv(random_transitions(states, actions, successors), np.ones(states), actions)


def corridor(length):
    """Left or right, with a slip of 0.2, at a cost of 1 a move. The right end is the exit."""
    state, action, slips = np.ix_(np.arange(length), [0, 1], [0, 1])
    target = np.maximum(state + np.where(action != slips, 1, -1), 0)
    table = mc.Transitions(state, action, target, np.where(slips, 0.2, 0.8), -1.0)
    return mc.TabularEnv(table, np.arange(length + 1) == 0, 2)


def inventory(capacity, orders):
    """Poisson demand, a price, a fixed cost for each order, and a cost for holding stock."""
    stock, order, demand = np.ix_(np.arange(capacity + 1), np.arange(orders), np.arange(50))
    chances, held = stats.poisson.pmf(demand, 20), np.minimum(stock + order, capacity)
    sold = np.minimum(held, demand)
    reward = 4.0 * sold - 2 * order - 30 * (order > 0) - 0.1 * held
    table = mc.Transitions(stock, order, held - sold, chances / chances.sum(), reward)
    return mc.TabularEnv(table, np.arange(capacity + 1) == 0, orders)


def grid(side):
    return mc.GridworldEnv([side, side], slip=0.2)


# Each has a gamma, and those of QuantEcon's methods that finish within some seconds.
# Its policy iteration can swap tied actions for ever.
MAIN = {
    "1,000 states, 50 actions, 3 successors": (
        lambda: random_table(1000, 50, 3),
        0.95,
        "mpi pi vi",
    ),
    "100,000 states, 5 actions, 20 successors": (lambda: random_table(100_000, 5, 20), 0.99, "mpi"),
    "Slippery 100 by 100 grid": (lambda: grid(100), 0.99, "mpi vi"),
    "Slippery 300 by 300 grid": (lambda: grid(300), 0.999, "mpi vi"),
}
OTHERS = {
    "Corridor of 3,000 cells": (lambda: corridor(3000), 0.9999, "mpi vi pi"),
    "Inventory, 501 levels, 100 actions": (lambda: inventory(500, 100), 0.99, "mpi pi"),
    "Taxi": (lambda: mc.from_gymnasium("Taxi-v4"), 0.99, "mpi vi"),
    "Slippery 100 by 100 grid": (lambda: grid(100), 1.0, "vi"),
}


def discrete_dp(model, gamma):
    """`model` as QuantEcon takes it. One more state, which is never left, stands for the ending."""
    from quantecon.markov import DiscreteDP

    offered = model.offered.copy()
    offered[~model.has_actions, 0] = True
    moves, rewards = model.moves[np.flatnonzero(offered)], model.rewards[offered]
    states, actions = np.nonzero(offered)
    if model.ends.any():
        ends = np.where(model.offered, model.ends, 1.0)[offered][:, None]
        moves = sparse.block_array([[moves, sparse.csr_array(ends)], [None, sparse.eye_array(1)]])
        states, actions = np.append(states, len(offered)), np.append(actions, 0)
        rewards = np.append(rewards, 0.0)
    return DiscreteDP(rewards, sparse.csr_matrix(moves), gamma, states, actions)


def solve_afresh(env, gamma):
    recent_solver.cache_clear()
    return mc.solve(env, gamma)


def compare(name, make, gamma, methods, target):
    """The ratio is how many times as fast `solve` is."""
    env, name = make(), f"{name}, gamma {gamma}"
    v, repeats = solve_afresh(env, gamma).v.numpy(), 9 if env.nS * env.nA < 60_000 else 3
    if not find_spec("quantecon"):
        [ours] = best_seconds(lambda: solve_afresh(env, gamma), repeats=repeats)
        return Row(name, f"{1000 * ours:.1f} ms", "pip install quantecon", np.nan, target)
    peer, results = discrete_dp(env.model, min(gamma, ALMOST_ONE)), {}
    epsilon = EPSILON if gamma < 1 else 0.1  # it stops at changes of epsilon * (1 - gamma)

    def run(method):
        results[method] = peer.solve(
            method, epsilon=epsilon, max_iter=100 if method == "pi" else 20_000
        ).v

    times = {each: seconds(partial(run, each)) for each in methods.split()}
    gaps = {each: np.abs(results[each][: len(v)] - v).max() for each in times}
    fastest = min((each for each in times if gaps[each] < 1e-4), key=times.get)
    if (theirs := times[fastest]) > 2:  # once is enough
        [ours] = best_seconds(lambda: solve_afresh(env, gamma), repeats=3)
    else:
        works = partial(solve_afresh, env, gamma), partial(run, fastest)
        ours, theirs = best_seconds(*works, repeats=repeats)
    baseline = f"{1000 * theirs:.1f} ms (`{fastest}`, {gaps[fastest]:.0e} away)"
    return Row(name, f"{1000 * ours:.1f} ms", baseline, theirs / ours, target)


def building():
    table = random_transitions(100_000, 5, 20)
    places = table.state * 5 + table.action, table.next_state
    ours, theirs = best_seconds(
        lambda: mc.TabularEnv(table, np.ones(100_000), 5).model,
        lambda: sparse.csr_array((table.probability, places)),
        repeats=2,
    )
    name = "An environment and its model from 10^7 transitions, against SciPy's CSR matrix"
    return Row(name, f"{ours:.2f} s", f"{theirs:.2f} s", ours / theirs, "at most 4")


def build_and_solve_a_million():
    import resource

    table = random_transitions(10**6, 4, 5)
    time = seconds(lambda: mc.solve(mc.TabularEnv(table, np.ones(10**6), 4), 0.99))
    return time, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def a_million_states():
    """In a new process, so that the peak counts only this, with the caller's arrays."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        time, peak = pool.submit(build_and_solve_a_million).result()
    name = "Build and solve a million states with 2 x 10^7 transitions"
    return Row(name, f"{peak:.2f} GB, {time:.1f} s", "3 GB", peak / 3, "under 1")


def rows():
    million = a_million_states()  # first, as a new process begins with this one's peak
    compare("Warm-up", partial(random_table, 60, 2, 2), 0.9, "mpi pi vi", "")
    ratios = []
    for name, problem in MAIN.items():
        yield (row := compare(name, *problem, "1 or more"))
        ratios.append(row.ratio)
    yield Row("Geometric mean of those four", "", "", np.exp(np.log(ratios).mean()), "2 or more")
    yield from (compare(name, *problem, "") for name, problem in OTHERS.items())
    yield from (building(), million)
