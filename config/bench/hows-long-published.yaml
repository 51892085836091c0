# The settings that RECALL's authors released for HOWS-long, to six digits.
# They suit the scale of Keras ResNet50 features, not that of our `resnet50`.
recall: &authors
  width: 2048
  min_steps: 0
  passes_per_epoch: 4
  first_learning_rate: 0.001
  clamp_passes_gradient: false
  learning_rate: 3.07845e-04
  omega: 0.000330249
  first_epochs: 1
  epochs: 5
  copy_first_head: false
  loss_over_all: false
recall-var:
  <<: *authors
  learning_rate: 1.90506e-04
  omega: 0.000250134
  first_epochs: 1
  epochs: 9
  copy_first_head: false
  loss_over_all: false
recall-reg:
  <<: *authors
  learning_rate: 6.10979e-04
  omega: 2.64626e-05
  first_epochs: 8
  epochs: 11
  copy_first_head: true
  loss_over_all: false
recall-var-reg:
  <<: *authors
  learning_rate: 7.72296e-04
  omega: 1.8342e-05
  first_epochs: 8
  epochs: 9
  copy_first_head: true
  loss_over_all: false
