# A policy's values, by TD(lambda).
_target_: mcrl_torch.LambdaPrediction
gamma: 1.0
lr: 0.001
init: zero
on_timeout: bootstrap
policy: uniform
trace_decay: 0.8 # lambda, from 0 to 1
traces: accumulating # a visit adds 1 to a trace (accumulating), or sets it to 1 (replacing)
