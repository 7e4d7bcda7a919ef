"""Helpers for the rules of control agents: updating Q, and reading values from it."""

from typing import Any

import numpy as np

from mcrl_torch.agents.base import move
from mcrl_torch.agents.greedy import chances, highest, is_greedy
from mcrl_torch.agents.q_agent import QAgent
from mcrl_torch.engine.compiler import rule


@rule
def update_q(agent: QAgent, state: int, action: int, target: float) -> None:
    """Move Q(state, action) one step towards `target`, by the agent's step size."""
    move(agent, agent.q, agent.q_count, (state, action), target)


@rule
def max_q(agent: QAgent, state: int) -> float:
    """The highest Q of `agent` in `state`."""
    return highest(agent.q[state])


@rule
def expected_q(agent: QAgent, state: int) -> float:
    """The mean of Q in `state`, under the epsilon-greedy policy that the agent plays."""
    if agent.improve == "episode" and agent.explore == "uniform":  # a faster formula
        return (1 - agent.epsilon) * max_q(agent, state) + agent.epsilon * _mean(agent.q[state])
    q = agent.frozen_q[state] if agent.improve == "phase" else agent.q[state]
    greedy, other = chances(agent, q)
    best, mean = highest(q), 0.0
    for action in range(len(q)):
        if q[action] > -np.inf:
            chance = greedy if q[action] >= best and is_greedy(agent, q, action) else other
            mean += chance * float(agent.q[state, action])
    return mean


@rule
def _mean(q: Any) -> float:
    """The mean of `q`, [A], over the actions that are offered."""
    total, offered = 0.0, 0
    for action in range(len(q)):
        total += q[action] if q[action] > -np.inf else 0.0
        offered += q[action] > -np.inf
    return total * (1 / offered)
