# @package _global_
defaults:
  - override /agent: retrace

env:
  _target_: mcrl_torch.MazeEnv
  path: ??? # the maze's text file
  slip: 0.0 # the chance that a move goes another way
  step_reward: -1.0 # the reward of each move
  legend: null # a notation, or your own symbols, as in [X wall,T goal 10]
  start: null # [row,column], counted from 0; it replaces the starts that are drawn
  goal: null # [row,column], counted from 0
  encoding: utf-8 # how the file's text is stored

epsilon: { start: 1.0, decay: 0.8 }
phases: 20
episodes_per_phase: null # chosen from the size of the problem
timeout: null
