# Exact answers. An environment's preset also chooses an agent, of which only gamma is used.
defaults:
  - common
  - agent: constant_alpha
  - env: gridworld
  - _self_

gamma: ${agent.gamma} # the discount, from 0 to 1; an env preset may choose it
timeout: null # the most steps in an episode; null is no limit
policy: optimal # or uniform, a CSV file, or a job's folder
method: fast # or value_iteration or policy_iteration, which show their sweeps
first_policy: uniform # where policy iteration begins
sweeps: null # the sweeps to draw, as [0,1,2,3,10]; the last is always drawn
policy_columns: {} # a policy file's own headings, as in policy_columns.state=Ward
policy_sheet: null # which sheet of the policy's workbook to read
policy_encoding: utf-8 # how the policy file's text is stored

hydra:
  help:
    header: Finds the best policy and its exact values, or the exact values of another policy.
