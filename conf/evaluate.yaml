# Judge a policy from a log. An environment's preset also chooses an agent, of which only gamma is used.
defaults:
  - common
  - agent: constant_alpha
  - env: null
  - _self_

log: null
policy: null
gamma: ${agent.gamma}
returns: null
confidence: 0.95
estimate_behaviour: false
seed: 0

# With a log.
min_tries: 20
columns: {}
names: auto
encoding: utf-8
sheet: null
policy_columns: {}
policy_sheet: null
policy_encoding: null

# With an environment in place of a log.
behaviour: uniform
explore: 0.0
mix: 1.0
episodes: 1000
logs: 100
timeout: null

hydra:
  help:
    template: |
      Usage: mcrl-evaluate [-m] log=FILE policy=FILE [KEY=VALUE ...]

      Says what a policy would earn, from the logged episodes of another, and how sure that is.
      With -m, a list of values such as policy=a.csv,b.csv runs one job for each.
      --hydra-help lists Hydra's own flags.

      log: null                  a table of steps, with the columns episode, state, action, reward
      policy: logged             or improved, uniform, or a table with the columns state, action
      gamma: ${gamma}
      returns: null              [lowest,highest] possible return; null takes those in the log
      confidence: 0.95
      estimate_behaviour: false  true ignores the log's column probability
      min_tries: 20              policy=improved uses only actions that were tried this often
      seed: 0
      columns: {}                your own headings, as in columns.episode=Patient
      names: auto                or exact, or loose: whether a and A are two names or one
      encoding: utf-8
      sheet: null                which sheet of a workbook to read
      policy_columns: {}
      policy_sheet: null
      policy_encoding: null      null is the same as encoding

      With env in place of log, it records many logs and checks the answers against the exact value.

      ${mcrl.presets:env}
      policy: optimal            or any policy that mcrl-solve takes
      behaviour: uniform         the policy that makes the logs
      explore: 0.0               the behaviour's chance of a random action
      mix: 1.0                   the chance of following policy; otherwise the target is the behaviour
      episodes: 1000             in each log
      logs: 100
      timeout: null              steps; null is the environment's own limit
