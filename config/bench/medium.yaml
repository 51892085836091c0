# A stream in about three quarters of an hour on one core. It is `small` with four times the pixels,
# more epochs and more augmentation; the rates were not tuned again.
dwgrnet: &medium
  side: 16
  epochs: 10
  batch_size: 64
  learning_rate: 0.002
  head_speed: 5
  anneal: true
  augmented: 0.5
hat-cir: {<<: *medium, ensembles: 1, contrastive_epochs: 1, contrastive_rate: 0.0005, epochs: 8, views: 0}
horde:
  <<: *medium
  extractors: 4
  epochs: 100
  learning_rate: 0.003
  head_speed: 2
  passes: 3
  head_epochs: 12
  head_rate: 0.003
naive-scratch: {<<: *medium, learning_rate: 0.001, head_speed: 1, test_every: 5}
joint-scratch: {<<: *medium, epochs: 25, head_speed: 1}
