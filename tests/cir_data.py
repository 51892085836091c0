"""Quick strategies, and short streams of real photos for them."""

import torch

from recall_core.cir.strategy import Experience, as_floats

QUICK = {"side": 8, "batch_size": 12, "learning_rate": 0.003, "head_speed": 5, "augmented": 0.25}


def experience(objects, number, classes, seen=0):
    pixels = torch.tensor(objects[classes]).flatten(0, 1)
    labels = torch.tensor(classes).repeat_interleave(objects.shape[1])
    return Experience(number, as_floats(pixels, QUICK["side"]), labels, seen)


def built(kind, settings, categories=8, experiences=3, **changes):
    return kind(settings(**QUICK | changes), categories, experiences, torch.device("cpu"))


def teach(strategy, experience):
    if lesson := strategy.learn(experience):
        strategy.keep(experience.number, lesson)
    return lesson
