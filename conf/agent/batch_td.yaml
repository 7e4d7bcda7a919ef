# A policy's values, by TD(0) repeated on all the steps so far.
_target_: mcrl_torch.BatchTD
gamma: 1.0
init: zero
on_timeout: bootstrap
policy: uniform # the policy to evaluate: uniform, optimal, a file or a job's folder
