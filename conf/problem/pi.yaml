# @package _global_
# A random point of the unit square is inside the unit circle with probability pi/4.
defaults:
  - override /distribution: uniform

formula: 4 * (x^2 + y^2 <= 1)
