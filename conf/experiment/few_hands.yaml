# @package _global_
# A network shares what it learns between states. On few hands of Blackjack, it beats a table.
defaults:
  - override /agent: network_q
  - override /env: blackjack

epsilon: { start: 0.5, decay: 1.0 }
phases: 5
episodes_per_phase: 100
phase_growth: 2.0

report:
  title: Blackjack from few hands
  curves: [regret, q_rmse]
  log_episodes: true

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      agent: sample_mean,network_q
