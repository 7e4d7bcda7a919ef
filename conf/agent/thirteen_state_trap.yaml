# The start rule of experiment=thirteen_state_trap.
defaults:
  - exploring_starts
  - _self_

_target_: mcrl_torch.ThirteenStateTrap
ties: first
uniform_share: 0.0001 # the chance that a start is chosen at random
