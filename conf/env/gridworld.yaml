# @package _global_
# Lesson 1's gridworld. It uses the default agent and phases of train.yaml.
env:
  _target_: mcrl_torch.GridworldEnv
  shape: [4, 4]
  slip: 0.0
  step_reward: -1.0
