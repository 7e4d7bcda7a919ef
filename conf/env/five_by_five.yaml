# @package _global_
# The 5 by 5 gridworld: Sutton and Barto's example 3.5.
defaults:
  - override /agent: retrace

env:
  _target_: mcrl_torch.FiveByFiveEnv

agent:
  gamma: 0.9

epsilon: { start: 1.0, decay: 0.8 }
phases: 20
episodes_per_phase: null # chosen from the size of the problem
timeout: null
