# @package _global_
# Exercise 2: 2x^2 + y^2 + exp(4xy)
objective:
  _target_: mcrl_torch.descent.objectives.Exponential
start: [1, 1]
steps: 100
optimizer:
  lr: 0.001
map_steps: 5000 # after only 100 steps, no start is near a minimum
map_window: [[-2, 2], [-2, 2]]
