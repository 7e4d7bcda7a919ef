# One SLURM job per training job. Needs the slurm extra.
defaults:
  - submitit_slurm
  - _self_

cpus_per_task: 2
mem_gb: 4
timeout_min: 60
max_num_timeout: 10 # a job that reaches the time limit is submitted again, and continues
