# Monte Carlo policy gradient with a softmax policy.
_target_: mcrl_torch.Reinforce
gamma: 1.0
lr: 0.01
normalise: true
shrink: 0.001 # each update moves a state's logits towards 0, by up to this share
baseline: true
baseline_lr: 0.05 # the step size of V
init: zero
on_timeout: bootstrap
ties: random
