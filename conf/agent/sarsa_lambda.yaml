# Sarsa with eligibility traces.
_target_: mcrl_torch.SarsaLambda
gamma: 1.0
lr: 0.01
init: zero
on_timeout: bootstrap
ties: random
explore: uniform
improve: episode
reset_on_improve: false
trace_decay: 0.8
traces: accumulating
