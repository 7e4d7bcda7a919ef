"""Lesson 1: on-policy Monte Carlo control (Sutton and Barto, section 5.4).

The agent repeats three things:

1. Act. Play an episode, mostly with the actions that look best in `frozen_q`.
2. Update. Move Q towards the return that followed each step. The policy does not change.
3. Improve. After a phase of many episodes, copy Q into `frozen_q`. The policy changes.

Functions marked @rule are compiled for speed. Read them as ordinary Python.
"""

from dataclasses import dataclass, field
from typing import Any, Literal

from torch import Tensor

from mcrl_torch.agents.base import StepSize, step_size
from mcrl_torch.agents.control import expected_q
from mcrl_torch.agents.greedy import argmax, exploring_action, random_argmax
from mcrl_torch.agents.q_agent import QAgent
from mcrl_torch.agents.tables import table
from mcrl_torch.agents.visits import Visits, note_first_visits
from mcrl_torch.engine.compiler import rule
from mcrl_torch.engine.episode import Episode, transition
from mcrl_torch.engine.random import draw, happens


@rule
def act(agent: QAgent, state: int) -> int:
    """With chance epsilon take a random action. Otherwise take the action that looks best."""
    q = agent.frozen_q[state] if agent.improve == "phase" else agent.q[state]
    coin, die = draw(agent.rng)  # two random numbers
    if happens(coin, agent.epsilon):
        return exploring_action(agent, q, die)
    return argmax(q) if agent.ties == "first" else random_argmax(q, die)


@rule
def update(agent: Any, episode: Episode, g_q: float, g_v: float) -> None:
    """Walk backwards through the episode, and move Q(S, A) and V(S) towards the return G.

    `g_q` and `g_v` are G for Q and for V. Both start at 0, unless the episode timed out.
    """
    note_first_visits(agent, episode)
    for t in range(episode.length - 1, -1, -1):
        state, action, reward, _ = transition(episode, t)
        g_q = reward + agent.gamma * g_q
        g_v = reward + agent.gamma * g_v
        if agent.visits == "every" or agent.q_first[state, action] == t:
            alpha = step_size(agent, agent.q_count, (state, action))  # lr, or 1/N
            agent.q[state, action] += alpha * (g_q - agent.q[state, action])
        if agent.visits == "every" or agent.v_first[state] == t:
            alpha = step_size(agent, agent.v_count, state)
            agent.v[state] += alpha * (g_v - agent.v[state])


def improve(agent: QAgent) -> None:
    """Make the policy greedy in Q as it is now."""
    with agent.learning():
        agent.frozen_q.data.copy_(agent.q.data)
    if agent.reset_on_improve:
        agent.reset_values()
        agent.reset_statistics()


@dataclass(eq=False)
class MonteCarlo(Visits, QAgent):
    """Monte Carlo control. By default it takes means of first visits, and acts on Q itself.

    It takes the arguments of `QAgent`, and this:

    Args:
        visits: Learn from "every" visit in an episode, from each pair's "first" visit, or only
            from the "initial" pair of the episode.

    Attributes:
        v: [S]. The estimate of each state's value, under the policy that is played.
        v_count: [S]. The visits to each state, counted when `lr` is None.
    """

    v: Tensor = table("states", role="value")
    v_count: Tensor = table("states", role="count")

    act = act
    improve_policy = improve

    @rule
    def learn_episode(self, episode: Episode) -> None:
        """Learn from `episode`. If it timed out, estimates replace the rest of the return."""
        last = episode.states[-1]
        g_q, g_v = (0.0, 0.0) if episode.ended else (expected_q(self, last), float(self.v[last]))
        update(self, episode, g_q, g_v)


@dataclass(eq=False)
class MCAgent(MonteCarlo):
    """Lesson 1's agent: a constant step size, and a policy that is frozen for a whole phase.

    It is `MonteCarlo` with other defaults. Example: `MCAgent(1.0, 0.001, 16, 4, 1.0)`.
    """

    lr: StepSize | None = 0.001
    visits: Literal["every", "first", "initial"] = "every"
    improve: Literal["phase", "episode"] = "phase"
    ties: Literal["first", "random"] = "first"
    on_timeout: Literal["discard", "cut", "bootstrap"] = "discard"


@dataclass(eq=False)
class ExactMCAgent(MCAgent):
    """Lesson 1's agent with the step size 1/N, so each estimate is a mean. It has no `lr`."""

    lr: StepSize | None = field(default=None, init=False)
