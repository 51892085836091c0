# The settings that RECALL's authors released for CORe50, to six digits.
# They suit the scale of Keras ResNet50 features, not that of our `resnet50`.
recall: &authors
  width: 2048
  min_steps: 0
  passes_per_epoch: 4
  first_learning_rate: 0.001
  clamp_passes_gradient: false
  learning_rate: 2.71592e-05
  omega: 2.43765
  first_epochs: 9
  epochs: 5
  copy_first_head: true
  loss_over_all: true
recall-var:
  <<: *authors
  learning_rate: 3.16034e-05
  omega: 3.01147
  first_epochs: 8
  epochs: 11
  copy_first_head: true
  loss_over_all: true
recall-reg:
  <<: *authors
  learning_rate: 6.29242e-04
  omega: 0.00706011
  first_epochs: 2
  epochs: 3
  copy_first_head: true
  loss_over_all: false
recall-var-reg:
  <<: *authors
  learning_rate: 7.40124e-05
  omega: 0.000538373
  first_epochs: 1
  epochs: 13
  copy_first_head: false
  loss_over_all: true
