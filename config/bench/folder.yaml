# Tuned on validation splits of Grocery, at nine categories per sequence, for `resnet50`.
# RECALL is not listed, so it keeps the robot's settings.
naive: &linear
  width: 0
  epochs: 10
  batch_size: 64
  learning_rate: 0.003
joint: {<<: *linear, epochs: 20, learning_rate: 0.01, weight_decay: 1}
lwf: {<<: *linear, optimizer: sgd, learning_rate: 0.1, strength: 3}
ewc: {<<: *linear, strength: 1000}
si: {<<: *linear, optimizer: sgd, learning_rate: 0.3, strength: 1000}
ar1: {<<: *linear, optimizer: sgd, learning_rate: 1}
agem: {<<: *linear, optimizer: sgd, learning_rate: 3, memory: 405}
icarl: {<<: *linear, learning_rate: 0.002, memory: 405}
ranpac: {width: 4096, ridge: 0.03}
