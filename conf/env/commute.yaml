# @package _global_
# A small transition table, as an example for your own.
defaults:
  - table
  - _self_

env:
  path: ${mcrl.conf:worlds/commute.csv}
