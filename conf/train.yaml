# A later entry overrides an earlier one. So an environment can choose the agent and the length of
# the run, and an experiment can change both.
defaults:
  - common
  - _self_
  - network: null # an agent that learns a network sets network and optimizer
  - optimizer: null
  - agent: constant_alpha
  - env: gridworld
  - experiment: null

epsilon:
  start: 1.0
  decay: 0.9 # multiplies epsilon before every phase; or a list, one per phase
  min: 0.0

phases: 6
episodes_per_phase: 5000
steps_per_phase: null # if given, it replaces episodes_per_phase
phase_growth: 1.0 # each phase is this many times as long as the one before
lr_decay: 1.0 # multiplies agent.lr after every phase; or a list, one per phase
timeout: 1000 # steps; null is the environment's own limit

seed: 0
num_seeds: 32
threads: null # null uses every core
eval_episodes: 200 # per seed, where scores must be sampled
start_from: null # a file of starting values for the agent's tables
q_history: false # keep Q after every phase, and draw its path
metrics: {} # your own, as in metrics.NAME=MODULE.FUNCTION
store: everything # or scores, which stores less
resume: null # the folder of a job to continue

report:
  title: null
  curves: null
  axis: null # episodes or steps; null is the unit in which the phases are given
  log_episodes: false
  each_seed: false
  limits: null
  picture: policy
  gif: null # episode, or policy: write figures/episode.gif, or figures/policy.gif
  score: null # the metric to rank by
  rank_by: final # or area
  against: null # a swept key, to draw the score against

hydra:
  help:
    header: Trains an agent with many seeds, and scores it against the exact answer.
