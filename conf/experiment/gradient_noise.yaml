# @package _global_
# The angle between REINFORCE's estimate and the true gradient, for the uniform policy.
defaults:
  - override /network: linear
  - override /optimizer: sgd
  - override /agent: network_policy
  - override /env: gridworld

network:
  bias: false
agent:
  features: one_hot
  lr: 1.0e-20 # so the policy stays as it is
  updates_per_phase: 1 # so a phase is one batch
  normalise: false
  entropy: 0.0
  discount_steps: true
  measure_angle: true
phases: 20 # the baseline learns V during these phases
num_seeds: 64
store: scores

report:
  title: REINFORCE's estimate against the true gradient
  score: gradient_angle
  curves: [gradient_angle]
  against: episodes_per_phase
  log_episodes: true

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      agent.baseline: true,false
      episodes_per_phase: 1,10,100,1000,10000
