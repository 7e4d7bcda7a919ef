# A sample mean whose step size stops falling, so that the bad first episodes count less.
defaults:
  - sample_mean
  - _self_

min_lr: 0.01
