"""The details of an epsilon-greedy choice: ties, and which actions to explore with.

In these rules `q` is one state's row of Q, [A], and `bits` is a random number from `draw`.
They test for the highest value with `>=`, which compiles to less code than `==`.
"""

from typing import Any

import numpy as np

from mcrl_torch.agents.q_agent import QAgent
from mcrl_torch.engine.compiler import rule
from mcrl_torch.engine.random import below, draw


@rule
def highest(q: Any) -> float:
    """The highest value in `q`."""
    best = -np.inf
    for action in range(len(q)):
        best = max(best, q[action])
    return best


@rule
def argmax(q: Any) -> int:
    """The action with the highest value. If several are tied, the first of them."""
    best = highest(q)
    for action in range(len(q)):
        if q[action] >= best:
            return action
    return 0  # only if q holds NaN


@rule
def random_argmax(q: Any, bits: int) -> int:
    """The action with the highest value. If several are tied, a random one of them."""
    best, ties = highest(q), 0
    for action in range(len(q)):
        ties += q[action] >= best
    skip = below(bits, ties)
    for action in range(len(q)):
        skip -= q[action] >= best
        if skip < 0:
            return action
    return 0


@rule
def any_action(agent: QAgent, q: Any, bits: int) -> int:
    """A random one of the actions that the state offers."""
    action = below(bits, len(q))
    if q[action] > -np.inf:
        return action
    offered = 0
    for action in range(len(q)):
        offered += q[action] > -np.inf
    skip = below(draw(agent.rng)[0], offered)
    for action in range(len(q)):
        skip -= q[action] > -np.inf
        if skip < 0:
            return action
    return 0


@rule
def exploring_action(agent: QAgent, q: Any, bits: int) -> int:
    """A random action. With `explore=non_greedy`, it is not a greedy one."""
    if agent.explore == "non_greedy":
        skip = below(bits, count_actions(agent, q)[1])
        for action in range(len(q)):
            skip -= (q[action] > -np.inf) & (not is_greedy(agent, q, action))
            if skip < 0:
                return action
    return any_action(agent, q, bits)


@rule
def is_greedy(agent: QAgent, q: Any, action: int) -> bool:
    """Whether the greedy policy may take `action`."""
    return action == q.argmax() if agent.ties == "first" else q[action] >= highest(q)


@rule
def count_actions(agent: QAgent, q: Any) -> tuple[int, int]:
    """How many of the offered actions are greedy, and how many are not."""
    best, ties, offered = highest(q), 0, 0
    for action in range(len(q)):
        ties += q[action] >= best
        offered += q[action] > -np.inf
    greedy = ties if agent.ties == "random" else 1
    return greedy, offered - greedy


@rule
def chances(agent: QAgent, q: Any) -> tuple[float, float]:
    """The epsilon-greedy policy's chance of each greedy action, and of each other offered one."""
    greedy, others = count_actions(agent, q)
    if agent.explore == "non_greedy" and others:
        return (1 - agent.epsilon) / greedy, agent.epsilon / others
    exploring = agent.epsilon / (greedy + others)
    return (1 - agent.epsilon) / greedy + exploring, exploring


@rule
def chance_of(agent: QAgent, q: Any, action: int) -> float:
    """The epsilon-greedy policy's chance of the offered `action`."""
    greedy, other = chances(agent, q)
    return greedy if is_greedy(agent, q, action) else other
