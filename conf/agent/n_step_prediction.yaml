# A policy's values, by n-step TD.
_target_: mcrl_torch.NStepPrediction
gamma: 1.0
lr: 0.001
min_lr: 0.0
lr_offset: 0.0
lr_power: 1.0
init: zero
on_timeout: bootstrap
policy: uniform
n: 4 # how many real rewards an update uses
