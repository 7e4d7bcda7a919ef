"""What the learning page says about a phase, and about each step of an episode."""

import math
import re

import numpy as np

from mcrl_torch.playground.board import state_name
from mcrl_torch.playground.learning import Learning
from mcrl_torch.training.trace import Trace


def number(value: float, digits: int = 6) -> str:
    """For use in a sum: a negative number is in brackets."""
    return f"({value:.{digits}g})" if value < 0 else f"{value + 0.0:.{digits}g}"


def headline(view: Learning, phase: int) -> str:
    """How well the seeds do after `phase`."""
    if phase == 0:
        return "Nothing is learned yet."
    scores = view.history[phase - 1]
    if view.run.agent.is_prediction:
        return f"The error of V is {scores['value_rmse'].mean():.3g}, as a mean over the seeds."
    if np.isnan(scores["is_optimal"]).any():
        return "This phase was not scored, to save time."
    count = f"{scores['is_optimal'].sum():.0f} of {len(scores['is_optimal'])} seeds are optimal."
    best = view.run.scorer.constants["optimal_return"]
    return (
        f"{count} Mean greedy return {scores['greedy_return'].mean():.4g}; the best is {best:.4g}."
    )


def phase_title(view: Learning, phase: int) -> str:
    """As in "Phase 2 of 6, epsilon 0.81"."""
    title = f"Phase {phase} of {view.run.settings.phases}"
    has_epsilon = phase and view.run.agent.uses_epsilon
    return f"{title}, epsilon {view.epsilon(phase):.2g}" if has_epsilon else title


def verdicts(view: Learning, phase: int) -> list[str]:
    """For each seed: "optimal", "not optimal" or "not scored"."""
    scores = view.history[phase - 1] if phase else {}
    marks = np.array(scores.get("is_optimal", [math.nan] * view.run.settings.num_seeds))
    return np.select([marks == 1, marks == 0], ["optimal", "not optimal"], "not scored").tolist()


def arithmetic(view: Learning, trace: Trace, t: int) -> list[str]:
    """Step `t` of an episode, and its update. Every number comes from the agent's own rule."""
    step, layout, gamma = trace[t], view.run.env.layout, view.run.agent.gamma
    name = view.letter
    place, action = state_name(layout, step.state), layout.action_name(step.state, step.action)
    later = trace[t + 1].G if t + 1 < len(trace) else 0
    reward = f"{step.reward:.6g} + {gamma:g} * "
    lines = [
        f"In {place}, the agent chooses {action}. The reward is {step.reward:.6g}.",
        f"return = reward + gamma * next return = {reward}{number(later)} = {step.G:.6g}",
    ]
    if step.target is None:
        return [*lines, f"This step does not update {name}, which stays {step.before:.6g}."]
    waits_for_the_end = view.run.agent.learn_step is None
    if gamma == 0 or (waits_for_the_end and math.isclose(step.target, step.G)):
        lines.append(f"target = return = {step.target:.6g}")
    else:
        rest = number((step.target - step.reward) / gamma)
        lines.append(
            f"target = reward + gamma * estimate of the rest = {reward}{rest} = {step.target:.6g}"
        )
    if math.isclose(step.target, step.before):
        return [*lines, f"{name} equals its target already, so it stays {step.after:.6g}."]
    size = (step.after - step.before) / (step.target - step.before)
    gap = f"{step.target:.8g} - {number(step.before, 8)}"  # more digits, as a step may be tiny
    return [
        *lines,
        f"new {name} = {name} + step size * (target - {name}) = "
        f"{step.before:.8g} + {size:.6g} * ({gap}) = {step.after:.8g}",
    ]


def about_episode(view: Learning, trace: Trace, phase: int, episode: int) -> str:
    """Notes on `trace`, which is episode number `episode`, from 0, after `phase`."""
    notes = " ".join(trace.notes).replace("last row", "last step")
    if view.letter == "V" and not view.run.agent.is_prediction:
        notes += " The agent also updates its policy, which is not shown here."
    grid = "The grid shows the values at the end of that phase."
    return f"Episode {episode + 1} after phase {phase}. {grid} {notes}"


def advice(error: str) -> str:
    """An error of a command, with the page's words in place of files and keys."""
    if "has no goal" in error:
        return "This maze has no goal. Choose Goal, and click a cell."
    if cell := re.search(r"line (\d+): no goal can be reached .* column (\d+)", error):
        return (
            f"No goal can be reached from row {cell[1]}, column "
            f"{cell[2]}, where an episode can start. Click a wall or a pit again to remove it."
        )
    return error.replace("agent.lr", "step size").replace(
        "maze has no floor", "This maze has no floor"
    )


def titles(view: Learning, seed: int) -> tuple[str, str]:
    """The titles of the learned board and of the exact one."""
    name = view.letter
    if view.run.agent.is_prediction:
        return f"Seed {seed}: learned {name} of random play", f"Exact {name} of random play"
    return f"Seed {seed}: learned {name} and greedy action", f"Exact: best {name} and best actions"
