# Judge a policy from a log. An environment's preset also chooses an agent, of which only gamma is used.
defaults:
  - common
  - agent: constant_alpha
  - env: null
  - _self_

log: null # a table of steps, with the columns episode, state, action, reward
policy: null # a table with the columns state, action; or logged (the default), improved or uniform. With env: optimal (the default), or any policy that solve takes
gamma: ${agent.gamma} # the discount, from 0 to 1; an env preset may choose it
returns: null # [lowest,highest] possible return; null takes those in the log
confidence: 0.95 # how often the interval should hold the true value
estimate_behaviour: false # true ignores the log's column probability
seed: 0 # chooses the random numbers

# With a log.
min_tries: 20 # policy=improved uses only actions that were tried this often
columns: {} # your own headings, as in columns.episode=Patient
names: auto # or exact, or loose: whether a and A are two names or one
encoding: utf-8 # how the log's text is stored
sheet: null # which sheet of a workbook to read
policy_columns: {} # a policy file's own headings, as in policy_columns.state=Ward
policy_sheet: null # which sheet of the policy's workbook to read
policy_encoding: null # null is the same as encoding

# With an environment in place of a log.
behaviour: uniform # with env: the policy that makes the logs
explore: 0.0 # with env: the behaviour's chance of a random action
mix: 1.0 # with env: the chance of following policy, and not behaviour
episodes: 1000 # with env: the episodes in each log
logs: 100 # with env: how many logs to record
timeout: null # with env: the most steps in an episode; null is the environment's own limit

hydra:
  help:
    header: |-
      Says what a policy would earn, from the logged episodes of another, and how sure that is.
      Give log=FILE and policy=FILE. Or give env in place of log: it then records many logs, and
      checks the answers against the exact value.
