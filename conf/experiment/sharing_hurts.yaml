# @package _global_
# Sharing weights between states can be bad: one linear layer on Taxi, with and without shared features.
defaults:
  - override /network: linear
  - override /agent: network_q
  - override /env: gymnasium

env:
  id: Taxi-v4
agent:
  lr: 1.0 # Adam moves a weight by about this much, and Q must reach -100
num_seeds: 4

report:
  title: Taxi with a linear Q
  curves: [return, regret]
  picture: null

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      agent.features: one_hot,null
