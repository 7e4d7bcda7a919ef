# Monte Carlo control with first-visit sample means. It is good for short episodes.
_target_: mcrl_torch.MonteCarlo
gamma: 1.0
lr: null
min_lr: 0.0
lr_offset: 0.0
lr_power: 1.0
init: zero
on_timeout: bootstrap
ties: random
explore: uniform
improve: episode
reset_on_improve: false
visits: first
