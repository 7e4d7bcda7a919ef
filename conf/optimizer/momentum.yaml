# Each step follows a sum of past gradients, in which older ones count less.
_target_: torch.optim.SGD
momentum: 0.9
nesterov: false
