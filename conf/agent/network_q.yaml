# Monte Carlo control in which a network's outputs are Q.
defaults:
  - override /network@_global_.network: mlp
  - override /optimizer@_global_.optimizer: adam

_target_: mcrl_torch.NetworkQ
gamma: 1.0
lr: 0.003
lr_half_life: 400 # the step size halves in this many updates; null keeps it constant
updates_per_phase: 100
features: null # null uses those of the environment; or one_hot, or a file
on_timeout: bootstrap
