# @package _global_
# Russell and Norvig's 4 by 3 world.
defaults:
  - override /agent: retrace

env:
  _target_: mcrl_torch.FourByThreeEnv
  step_reward: -0.04
  slip: 0.2

epsilon: { start: 1.0, decay: 0.8 }
phases: 20
episodes_per_phase: null # chosen from the size of the problem
timeout: null
