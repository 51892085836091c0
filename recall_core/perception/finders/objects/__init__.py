"""Objects of any kind, from the colour image: the network's boxes, merged and sifted."""
