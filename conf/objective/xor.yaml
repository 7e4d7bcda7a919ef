# @package _global_
# Backpropagation: the nine weights of a sigmoid network that learns XOR.
objective:
  _target_: mcrl_torch.descent.objectives.Xor
start: [0.5, 0.9, -0.1, -0.7, -0.4, 0.8, 0.6, 0.9, -0.3] # with equal weights, the hidden units stay equal
steps: 2000
optimizer:
  lr: 2.0
