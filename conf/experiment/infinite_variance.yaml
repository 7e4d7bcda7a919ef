# @package _global_
# Sutton and Barto's figure 5.4: ordinary importance sampling has infinite variance here.
defaults:
  - override /agent: off_policy_prediction
  - override /env: table

env:
  path: ${mcrl.conf:worlds/one_state.csv}
agent:
  gamma: 1.0
  policy: optimal # always left
  behaviour: uniform
phases: 64
episodes_per_phase: 1
phase_growth: 1.26
num_seeds: 10

report:
  title: Infinite variance
  curves: [start_value]
  log_episodes: true
  limits: [0, 2.5]
  each_seed: true
  picture: null

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      agent.sampling: ordinary,weighted
