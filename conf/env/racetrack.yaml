# @package _global_
# The racetrack: Sutton and Barto's exercise 5.12.
defaults:
  - override /agent: retrace

env:
  _target_: mcrl_torch.RacetrackEnv
  path: ${mcrl.conf:worlds/bend.track} # the track's text file
  slip: 0.1 # the chance that an acceleration fails
  sutton: false # true allows only speeds 0 to 4, up and right
  encoding: utf-8

epsilon: { start: 1.0, decay: 0.8 }
phases: 20
episodes_per_phase: null # chosen from the size of the problem
timeout: null
