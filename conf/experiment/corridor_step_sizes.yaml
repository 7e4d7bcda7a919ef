# @package _global_
# Sutton and Barto's figure 13.1: plain REINFORCE, with step sizes 2^-12, 2^-13 and 2^-14.
defaults:
  - override /network: linear
  - override /optimizer: sgd
  - override /agent: network_policy
  - override /env: short_corridor

network:
  bias: false
  start: [2.944, 0] # go right with chance 0.05
agent:
  lr_half_life: null
  baseline: false
  normalise: false
  entropy: 0.0
phases: 40
episodes_per_phase: 25 # fewer than agent.updates_per_phase, so each episode has its own update
num_seeds: 100
store: scores

report:
  title: REINFORCE on the short corridor
  score: played_return
  curves: [return, played_return]
  limits: [-90, 0]

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      agent.lr: 0.000244,0.000122,0.000061
