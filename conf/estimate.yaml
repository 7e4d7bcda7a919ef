# Lesson 4: estimate an expectation by averaging samples.
defaults:
  - common
  - _self_
  - distribution: die
  - problem: die # a formula and its distribution

formula: x # each variable is an independent draw from the distribution
samples: 100000 # how many draws to average
seed: 0 # chooses the random numbers
confidence: 0.95 # how often the interval should hold the true value
truth: null # the true value, if you know it and the command cannot compute it

hydra:
  help:
    header: Estimates the mean of a formula by sampling, and says how sure that is.
