# @package _global_
# The mean of x^2 for a normal x. It equals the variance plus the square of the mean.
defaults:
  - override /distribution: normal

formula: x^2
