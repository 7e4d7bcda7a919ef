# For comparison with network_policy: a policy network that follows the true gradient of the return.
defaults:
  - override /network@_global_.network: mlp
  - override /optimizer@_global_.optimizer: adam

_target_: mcrl_torch.ExactGradient
gamma: 1.0
lr: 0.003
lr_half_life: 400 # the step size halves in this many updates; null keeps it constant
updates_per_phase: 100 # a phase is cut into this many batches, with an update after each
features: null # null uses those of the environment; or one_hot, or a file
on_timeout: bootstrap
