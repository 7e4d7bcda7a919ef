"""Monte Carlo prediction (Sutton and Barto, section 5.1).

V(s) = S(s) / N(s): the sum of the returns after visits to s, divided by their number. This is
lesson 1's update with the step size 1/N, for a policy that never changes.
"""

from dataclasses import dataclass

from torch import Tensor

from mcrl_torch.agents.prediction import PredictionAgent
from mcrl_torch.agents.tables import table
from mcrl_torch.agents.visits import Visits
from mcrl_torch.algorithms.monte_carlo import update
from mcrl_torch.engine.compiler import rule
from mcrl_torch.engine.episode import Episode


@dataclass(eq=False)
class MCPrediction(Visits, PredictionAgent):
    """Learns a policy's V and Q from its returns.

    It takes the arguments of `PredictionAgent`, and this:

    Args:
        visits: Learn from "every" visit in an episode, from each pair's "first" visit, or only
            from the "initial" pair of the episode.

    Attributes:
        q: [S, A]. The estimate of each action's value.
        q_count: [S, A]. The visits to each state and action, counted when `lr` is None.
    """

    q: Tensor = table("states", "actions", role="value")
    q_count: Tensor = table("states", "actions", role="count")

    @rule
    def learn_episode(self, episode: Episode) -> None:
        """Move Q and V towards the episode's returns."""
        g_q, g_v = rest_of_return(self, episode)
        update(self, episode, g_q, g_v)


@rule
def rest_of_return(agent: MCPrediction, episode: Episode) -> tuple[float, float]:
    """The return after the last step, for Q and for V: 0 after an ending, or else an estimate."""
    if episode.ended:
        return 0.0, 0.0
    last, mean_q = episode.states[-1], 0.0
    for action in range(agent.num_actions):
        mean_q += agent.target[last, action] * agent.q[last, action]
    return mean_q, float(agent.v[last])
