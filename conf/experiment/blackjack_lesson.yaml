# @package _global_
# Lesson 2 as it is commonly taught: a million hands, in which 40% of the actions are not greedy.
defaults:
  - override /agent: sample_mean
  - override /env: blackjack_lesson

agent:
  init: uniform
  explore: non_greedy
  ties: first
  on_timeout: discard

epsilon: { start: 0.4, decay: 1.0 }
phases: 10
episodes_per_phase: 100000
