# @package _global_
# Exploring starts with which first-visit updates never find the best policy.
defaults:
  - override /agent: thirteen_state_trap
  - override /env: table

env:
  path: ${mcrl.conf:worlds/thirteen_state_trap.csv}
agent:
  gamma: 0.9999
  on_timeout: cut # a policy that stays never ends, and gets no more reward
start_from: ${mcrl.conf:worlds/thirteen_state_start.csv}
timeout: 40 # a policy that always moves needs more steps only with probability 2e-12
phases: 20
episodes_per_phase: 500000
num_seeds: 4
q_history: true
metrics:
  q_of_moving: mcrl_torch.algorithms.traps.q_of_moving
  cycling_share: mcrl_torch.algorithms.traps.cycling_share
  empty_share: mcrl_torch.algorithms.traps.empty_share

report:
  title: The thirteen-state trap
  curves: [q_of_moving, cycling_share, empty_share]
  picture: q_path

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      agent.uniform_share: 0.0001,1.0
