# @package _global_
# Sutton and Barto's figure 6.2: batch TD against batch Monte Carlo.
defaults:
  - override /agent: mc_prediction
  - override /env: random_walk

agent:
  init: 0.5
  visits: every # batch Monte Carlo converges to the mean of all returns
phases: 100
episodes_per_phase: 1
num_seeds: 100

report:
  title: Batch training on the random walk
  curves: [value_rmse]
  limits: [0, 0.25]
  picture: null

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      agent: mc_prediction,batch_td
