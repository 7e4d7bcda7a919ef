# @package _global_
# Sutton and Barto's example 6.6: Q-learning walks beside the cliff, and Sarsa earns more.
defaults:
  - override /agent: sarsa
  - override /env: cliff

agent:
  lr: 0.5
epsilon: { start: 0.1, decay: 1.0 }
phases: 50
episodes_per_phase: 10
num_seeds: 100

report:
  title: Sarsa against Q-learning on the cliff
  curves: [return]
  limits: [-100, 0]

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      agent: sarsa,q_learning
