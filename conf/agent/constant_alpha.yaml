# Lesson 1's Monte Carlo control: a constant step size, improving once a phase.
_target_: mcrl_torch.MCAgent
gamma: 1.0 # the discount, from 0 to 1
lr: 0.001 # the step size; if the agent has min_lr, null makes it fall as 1/visits
min_lr: 0.0 # with lr=null, the step size does not fall below this
lr_offset: 0.0 # with lr=null, a larger offset makes the step size fall later
lr_power: 1.0 # with lr=null, a smaller power makes the step size fall more slowly
init: zero # the first estimates: zero, uniform, pessimistic or a number
on_timeout: discard # what to do with an episode that times out: discard, cut or bootstrap
ties: first # which of several best actions is greedy: first or random
explore: uniform # among all actions (uniform), or only the others (non_greedy)
improve: phase # when the policy follows the new Q: after each phase, or each episode
reset_on_improve: false # reset Q, V and the visit counts after every phase
visits: every # which visits of an episode to learn from: first, every or initial
