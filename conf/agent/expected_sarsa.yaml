# Sarsa with the mean over the next action.
_target_: mcrl_torch.ExpectedSarsa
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
target: played # the policy that gives the next actions: played or greedy
