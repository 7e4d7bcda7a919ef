# @package _global_
defaults:
  - override /agent: sample_mean

env:
  _target_: mcrl_torch.BlackjackEnv
  decks: 3 # null is an infinite deck
  drawn_aces_high: true # whether an ace that is drawn later can count 11
  stop_at_21: false # whether a hit that makes 21 ends the turn
  naturals: false # whether 21 with the first two cards ends the hand at once
  start: null # a hand to start from; null deals the cards

epsilon: { start: 0.1, decay: 1.0 }
phases: 10
episodes_per_phase: 500000
