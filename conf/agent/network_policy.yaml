# REINFORCE in which a network's outputs are the policy's logits.
defaults:
  - override /network@_global_.network: mlp
  - override /optimizer@_global_.optimizer: adam

_target_: mcrl_torch.NetworkPolicy
gamma: 1.0
lr: 0.003
lr_half_life: 400 # the step size halves in this many updates; null keeps it constant
updates_per_phase: 100
features: null # null uses those of the environment; or one_hot, or a file
on_timeout: bootstrap
baseline: true # subtract V from each return, which makes updates less noisy
normalise: true # scale the updates, so that the size of the rewards does not matter
entropy: 1.0 # the starting weight of the bonus for a random policy
entropy_half_life: 200 # that weight halves in this many updates
discount_steps: false # multiply the loss of step t by gamma^t
measure_angle: false # between the estimated gradient and the true one
