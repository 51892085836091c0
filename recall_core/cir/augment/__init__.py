"""Augmentation of whole batches on their device, with its own random draws for each image.

Images are N x 3 x side x side, between 0 and 1.
"""
