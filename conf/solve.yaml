# Exact answers. An environment's preset also chooses an agent, of which only gamma is used.
defaults:
  - common
  - agent: constant_alpha
  - env: gridworld
  - _self_

gamma: ${agent.gamma}
timeout: null # steps; null is no limit
policy: optimal # or uniform, a CSV file, or a job's folder
method: fast # or value_iteration or policy_iteration, which show their sweeps
first_policy: uniform # where policy iteration begins
sweeps: null # the sweeps to draw, as [0,1,2,3,10]; the last is always drawn
policy_columns: {} # a policy file's own headings
policy_sheet: null
policy_encoding: utf-8

hydra:
  help:
    template: |
      Usage: mcrl-solve [-m] [KEY=VALUE ...]

      Finds the best policy and its exact values, or the exact values of another policy.
      With -m, a list of values such as gamma=0.9,0.99 runs one job for each.
      --hydra-help lists Hydra's own flags.

      Presets:
      ${mcrl.presets:env}

      Keys, with the preset chosen:
      ${mcrl.section:env}
      gamma: ${gamma}
      timeout: null          the most steps in an episode; null is no limit
      policy: optimal        or uniform, a CSV file, or a job's folder
      method: fast           or value_iteration or policy_iteration, which show their sweeps
      first_policy: uniform  where policy iteration begins
      sweeps: null           the sweeps to draw, as [0,1,2,3,10]
      policy_columns: {}     a policy file's own headings, as in policy_columns.state=Ward
      policy_sheet: null     the policy's sheet in a workbook
      policy_encoding: utf-8
