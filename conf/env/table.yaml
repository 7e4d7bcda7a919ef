# @package _global_
defaults:
  - override /agent: retrace

env:
  _target_: mcrl_torch.TableEnv
  path: ??? # a CSV file or a workbook
  start: null # null is the first state in the table
  columns: {} # your own headings, as in env.columns.state=Ward
  names: auto # or exact, or loose: whether a and A are two names or one
  encoding: utf-8 # how the file's text is stored
  sheet: null # which sheet of a workbook to read

agent:
  gamma: 0.99 # keeps values finite in a table with no ending

epsilon: { start: 1.0, decay: 0.8 }
phases: 20
episodes_per_phase: null # chosen from the size of the problem
timeout: null
