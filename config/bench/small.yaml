# A stream in under 20 minutes on two cores. Chosen on the validation split of cir-s1, where, in the
# time that there is, more steps on smaller images learn more.
dwgrnet: &small
  side: 8
  epochs: 4
  batch_size: 64
  learning_rate: 0.002
  head_speed: 5
  anneal: true
  augmented: 0.1
  mixed_precision: false  # it gains little at this size
hat-cir: {<<: *small, ensembles: 1, contrastive_epochs: 1, contrastive_rate: 0.0005, epochs: 2, views: 0}
horde:
  <<: *small
  extractors: 4
  epochs: 50
  learning_rate: 0.003
  head_speed: 2
  augmented: 0.3
  passes: 2
  head_epochs: 8
  head_rate: 0.003
# At the others' rates it falls to chance.
naive-scratch: {<<: *small, learning_rate: 0.001, head_speed: 1, test_every: 5}
joint-scratch: {<<: *small, epochs: 8, head_speed: 1}
