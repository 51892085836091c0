# The settings that RECALL's authors released for iCIFAR-100, to six digits.
# They suit the scale of Keras ResNet50 features, not that of our `resnet50`.
recall: &authors
  width: 2048
  min_steps: 0
  passes_per_epoch: 4
  first_learning_rate: 0.001
  clamp_passes_gradient: false
  learning_rate: 2.71787e-04
  omega: 1.1943
  first_epochs: 3
  epochs: 12
  copy_first_head: true
  loss_over_all: false
recall-var:
  <<: *authors
  learning_rate: 1.74507e-04
  omega: 1.40312
  first_epochs: 2
  epochs: 11
  copy_first_head: true
  loss_over_all: false
recall-reg:
  <<: *authors
  learning_rate: 7.85009e-04
  omega: 0.00169934
  first_epochs: 8
  epochs: 14
  copy_first_head: false
  loss_over_all: false
recall-var-reg:
  <<: *authors
  learning_rate: 6.73339e-04
  omega: 0.00166204
  first_epochs: 7
  epochs: 13
  copy_first_head: false
  loss_over_all: false
