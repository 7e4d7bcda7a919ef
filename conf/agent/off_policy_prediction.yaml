# A policy's values, from another policy's episodes.
_target_: mcrl_torch.OffPolicyPrediction
gamma: 1.0
lr: null
min_lr: 0.0
lr_offset: 0.0
lr_power: 1.0
init: zero
on_timeout: bootstrap
policy: uniform
visits: first
behaviour: epsilon_soft
sampling: weighted # how importance weights are used, such as weighted or ordinary
