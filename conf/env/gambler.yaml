# @package _global_
# The gambler's problem: Sutton and Barto's example 4.3.
defaults:
  - override /agent: retrace

env:
  _target_: mcrl_torch.GamblerEnv
  goal: 100 # the money that ends the game as a win
  heads: 0.4 # the chance of winning a bet

epsilon: { start: 1.0, decay: 0.8 }
phases: 20
episodes_per_phase: null # chosen from the size of the problem
timeout: null
