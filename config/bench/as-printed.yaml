# RECALL as its paper prints it: all three terms of Eq. 5, and the factor 1/|C| of Eq. 3 and 4.
# Tuned with --validate on iCIFAR-100, for `resnet50`. Each pair differs in the variance term alone.
recall: &recall
  loss_over_all: true
  divide_by_categories: true
  width: 64
  batch_size: 256
  min_steps: 0
  omega: 1
  learning_rate: 0.001
  epochs: 3
recall-var: *recall
recall-reg: &regression {<<: *recall, omega: 0.1, learning_rate: 0.002, epochs: 10}
recall-var-reg: *regression
