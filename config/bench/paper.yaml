# For a GPU. The strategies' defaults are their published settings, which docs/cir.md lists.
hat-cir: {}
horde: {}
dwgrnet: {}
naive-scratch: {}
# The report has no joint training; this gives it as many steps as naive fine-tuning.
joint-scratch: {epochs: 60, anneal: true}
