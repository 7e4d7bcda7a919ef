# @package _global_
# Exploring starts that never find the best policy, and uniform starts, which do.
defaults:
  - override /agent: three_state_trap
  - override /env: table

env:
  path: ${mcrl.conf:worlds/three_state_trap.csv}
agent:
  gamma: 0.9
start_from: ${mcrl.conf:worlds/three_state_start.csv}
phases: 40
episodes_per_phase: 27
phase_growth: 1.2 # about 200,000 episodes in all
num_seeds: 200
q_history: true
metrics:
  q_of_moving: mcrl_torch.algorithms.traps.q_of_moving
  share_trapped: mcrl_torch.algorithms.traps.is_trapped

report:
  title: The three-state trap
  curves: [q_of_moving, q_rmse, share_trapped]
  log_episodes: true
  picture: q_path

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      agent.uniform_share: 0.1,1.0
