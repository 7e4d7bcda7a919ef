# @package _global_
# Jack's car rental: Sutton and Barto's example 4.2.
defaults:
  - override /agent: retrace

env:
  _target_: mcrl_torch.CarRentalEnv
  max_cars: 20 # at each of the two places
  max_move: 5 # the most cars that can be moved in a night

agent:
  gamma: 0.9

epsilon: { start: 1.0, decay: 0.8 }
phases: 20
episodes_per_phase: null # chosen from the size of the problem
timeout: null
