# @package _global_
# Based on Sutton and Barto's figure 13.2: step sizes 2^-10 and 2^-13, with and without a baseline.
defaults:
  - corridor_step_sizes
  - _self_

report:
  title: REINFORCE on the short corridor, with and without a baseline

hydra:
  sweeper:
    params:
      agent.baseline: true,false
      agent.lr: 0.000977,0.000122
