# Q-learning with two estimates, so that it does not overestimate values.
_target_: mcrl_torch.DoubleQ
gamma: 1.0
lr: 0.05
min_lr: 0.0
lr_offset: 0.0
lr_power: 1.0
init: zero
on_timeout: bootstrap
ties: random
explore: uniform
improve: episode
reset_on_improve: false
