# Off-policy Monte Carlo control with weighted importance sampling.
_target_: mcrl_torch.OffPolicy
gamma: 1.0
lr: null
min_lr: 0.0
init: pessimistic
on_timeout: bootstrap
ties: random
explore: uniform
improve: episode
reset_on_improve: false
behaviour: epsilon_soft # the policy that is played; epsilon_soft follows the target, with some random actions
