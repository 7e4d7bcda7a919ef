_target_: torch.distributions.Bernoulli
probs: 0.5 # the probability of 1
