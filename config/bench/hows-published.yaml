# The settings that RECALL's authors released for HOWS, to six digits.
# They suit the scale of Keras ResNet50 features, not that of our `resnet50`.
recall: &authors
  width: 2048
  min_steps: 0
  passes_per_epoch: 4
  first_learning_rate: 0.001
  clamp_passes_gradient: false
  learning_rate: 4.67009e-04
  omega: 0.00010319
  first_epochs: 7
  epochs: 9
  copy_first_head: false
  loss_over_all: false
recall-var:
  <<: *authors
  learning_rate: 4.84807e-05
  omega: 1.577
  first_epochs: 2
  epochs: 5
  copy_first_head: false
  loss_over_all: false
recall-reg:
  <<: *authors
  learning_rate: 3.20401e-04
  omega: 0.00487489
  first_epochs: 5
  epochs: 9
  copy_first_head: true
  loss_over_all: false
recall-var-reg:
  <<: *authors
  learning_rate: 6.64526e-04
  omega: 0.00176292
  first_epochs: 7
  epochs: 8
  copy_first_head: true
  loss_over_all: false
