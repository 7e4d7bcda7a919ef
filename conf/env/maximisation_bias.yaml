# @package _global_
# Sutton and Barto's example 6.7.
defaults:
  - override /agent: retrace

env:
  _target_: mcrl_torch.MaximisationBiasEnv
  bets: 10 # the number of actions in the second state

epsilon: { start: 1.0, decay: 0.8 }
phases: 20
episodes_per_phase: null # chosen from the size of the problem
timeout: null
