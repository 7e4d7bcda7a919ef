# @package _global_
defaults:
  - override /agent: retrace

env:
  _target_: mcrl_torch.from_gymnasium
  id: ??? # the environment's name, such as FrozenLake-v1
  kwargs: {} # its options, as in env.kwargs.map_name=8x8
  bins: null # for a continuous observation: 6, or one count for each number, as in [1,1,6,12]
  limits: null # [low,high] for each number; null takes them from the space, or from random play

agent:
  gamma: 0.99 # at 1, waiting can have the same Q as moving towards the goal

epsilon: { start: 1.0, decay: 0.8 }
phases: 20
episodes_per_phase: null # chosen from the size of the problem
timeout: null
