# Greedy Monte Carlo control from random first states and actions.
_target_: mcrl_torch.ExploringStarts
gamma: 1.0
lr: null
min_lr: 0.0
lr_offset: 0.0
lr_power: 1.0
init: zero
on_timeout: bootstrap
ties: random
improve: episode
reset_on_improve: false
visits: first
start_weights: null # a file, or a list; null makes all starts equally likely
