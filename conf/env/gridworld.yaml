# @package _global_
# Lesson 1's gridworld. It uses the default agent and phases of train.yaml.
env:
  _target_: mcrl_torch.GridworldEnv
  shape: [4, 4] # [rows,columns]
  slip: 0.0 # the chance that a move goes another way
  step_reward: -1.0 # the reward of each move
