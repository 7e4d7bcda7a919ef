# Off-policy Monte Carlo control that uses the best Q where the episode explores.
_target_: mcrl_torch.Retrace
gamma: 1.0
lr: null
min_lr: 0.0
lr_offset: 30.0
lr_power: 1.0
init: zero
on_timeout: bootstrap
ties: random
explore: uniform
improve: episode
reset_on_improve: false
trace_decay: 0.8
