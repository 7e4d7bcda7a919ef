# REINFORCE as in the textbook. Larger rewards need a smaller lr.
defaults:
  - reinforce
  - _self_

lr: 0.003
normalise: false
