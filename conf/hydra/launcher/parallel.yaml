# Runs several jobs at the same time on this machine. Needs the joblib extra.
defaults:
  - joblib
  - _self_

n_jobs: -1 # one per core
batch_size: 1
