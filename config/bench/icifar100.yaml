# Tuned with --validate on iCIFAR-100, for `resnet50`.
recall: &recall
  width: 64
  omega: 0.03
  learning_rate: 0.01
  epochs: 20
  batch_size: 256
  min_steps: 0
  loss_over_all: false
recall-var: *recall
recall-reg: &regression {<<: *recall, learning_rate: 0.003}
recall-var-reg: *regression
naive: &linear
  width: 0
  epochs: 4
  batch_size: 256
  learning_rate: 0.003
joint: {<<: *linear, epochs: 10, weight_decay: 1}
lwf: {<<: *linear, distil: all, strength: 2}
ewc: {<<: *linear, strength: 1000}
si: {<<: *linear, optimizer: sgd, learning_rate: 0.3, strength: 1000}
ar1: {<<: *linear, optimizer: sgd, learning_rate: 3}
agem: {<<: *linear, optimizer: sgd, learning_rate: 0.3}
icarl: {<<: *linear, learning_rate: 0.002}
ranpac: {ridge: 0.01}
