"""OWL-ViT (Minderer et al., ECCV 2022) as a network that boxes things of any kind."""
