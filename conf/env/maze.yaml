# @package _global_
defaults:
  - override /agent: retrace

env:
  _target_: mcrl_torch.MazeEnv
  path: ???
  slip: 0.0
  step_reward: -1.0
  legend: null # a notation, or your own symbols, as in [X wall,T goal 10]
  start: null # [row,column], counted from 0; it replaces the starts that are drawn
  goal: null
  encoding: utf-8

epsilon: { start: 1.0, decay: 0.8 }
phases: 20
episodes_per_phase: null # chosen from the size of the problem
timeout: null
