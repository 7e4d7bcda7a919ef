# @package _global_
# The windy gridworld: Sutton and Barto's example 6.5.
defaults:
  - override /agent: retrace

env:
  _target_: mcrl_torch.WindyEnv
  kings_moves: false # also allow diagonal moves
  gusts: false # the wind's strength changes at random

epsilon: { start: 1.0, decay: 0.8 }
phases: 20
episodes_per_phase: null # chosen from the size of the problem
timeout: null
