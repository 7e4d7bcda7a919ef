# What every command shares: output folders and quiet logging.
defaults:
  - override /hydra/job_logging: none
  - override /hydra/hydra_logging: none

hydra:
  run:
    dir: outputs/${mcrl.number:}_${mcrl.job:}
  sweep:
    dir: outputs/${mcrl.number:}
    subdir: ${mcrl.job:}
  output_subdir: null # a job writes .hydra/ itself, after it checks that no other job uses the folder
  callbacks:
    start:
      _target_: mcrl_torch.cli.launch.Start
  help:
    template: |
      Usage: mcrl-${hydra.job.config_name} [-m] [KEY=VALUE ...]

      ${hydra.help.header}
      With -m, a list of values such as KEY=1,2,3 runs one job for each.
      --hydra-help lists Hydra's own flags.

      ${mcrl.help:}
