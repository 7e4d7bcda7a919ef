# Lesson 3: gradient descent with autograd.
defaults:
  - common
  - _self_
  - optimizer: sgd
  - objective: quadratic # last, because it sets its own start, optimizer.lr and steps

start: 1.0 # a list with a number for each variable, or one number for them all
steps: 1000 # how many steps of descent to take
optimizer:
  lr: 0.01 # the step size
plane: null # the two variables to draw, as [x,z]; null is the first two

map: false # also draw where descent ends from each start on a grid
map_size: 200 # starts along each side
map_steps: ${steps} # the steps from each of those starts
map_window: null # [[left,right],[bottom,top]]; null is a square around the path

hydra:
  help:
    header: Runs gradient descent on a function, and says what kind of point it ends at.
