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
  start: 1.0 # the chance of a random action, before any decay
  decay: 0.9 # multiplies epsilon before every phase; or a list, one per phase
  min: 0.0 # epsilon does not fall below this

phases: 6 # the job is scored and saved after each phase
episodes_per_phase: 5000 # for each seed; null chooses a length that suits the problem
steps_per_phase: null # if given, it replaces episodes_per_phase
phase_growth: 1.0 # each phase is this many times as long as the one before
lr_decay: 1.0 # multiplies agent.lr after every phase; or a list, one per phase
timeout: 1000 # the most steps in an episode; null is the environment's own limit

seed: 0 # the first seed
num_seeds: 32 # how many runs, each with its own random numbers
threads: null # null uses every core
eval_episodes: 200 # for each seed, where scores must be sampled
start_from: null # a file of starting values for the agent's tables
q_history: false # keep Q after every phase, and draw its path
metrics: {} # your own, as in metrics.NAME=MODULE.FUNCTION
store: everything # what to save: everything, or only the scores
resume: null # the folder of a job to continue

report:
  title: null # the figure's title
  curves: null # the metrics to draw, as in [regret,return]
  axis: null # episodes or steps; null is the unit in which the phases are given
  log_episodes: false # use a logarithmic horizontal axis
  each_seed: false # draw a line for each seed, in place of their mean
  limits: null # [low,high] of the vertical axis
  picture: policy # or value, q or q_path: the picture under the curves
  gif: null # episode, or policy: write figures/episode.gif, or figures/policy.gif
  score: null # the metric to rank by
  rank_by: final # or area: the mean over the whole run
  against: null # a swept key, to draw the score against

hydra:
  help:
    header: Trains an agent with many seeds, and scores it against the exact answer.
