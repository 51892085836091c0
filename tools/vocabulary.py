"""Embed the words by which the finder tells things from the rest. Robots need no text tower."""

import numpy as np
import safetensors.numpy
import torch
from transformers import AutoTokenizer, OwlViTForObjectDetection

from recall_core.arrays import Floats, unit
from recall_core.networks.finder.files import TOWER, VOCABULARY
from recall_core.networks.finder.graph import WORD_LISTS

PROMPT = "a photo of a {}"
# The first few are vague on purpose: they answer to things that no other word here names.
THINGS = """
object, thing, item, product, toy, figurine, tool, container, package, device, gadget, ornament,
box, carton, cereal box, can, tin, bottle, jar, tube, spray bottle, bag, packet, basket, bucket,
cup, mug, glass, bowl, plate, pot, pan, kettle, pitcher, vase, spoon, fork, knife,
fruit, vegetable, bread, snack, book, notebook, pen, marker, scissors, stapler, tape, glue,
phone, remote control, computer mouse, keyboard, laptop, camera, headphones, charger, battery,
drill, hammer, screwdriver, wrench, pliers, clamp, brush, sponge, machine part,
ball, block, cube, doll, stuffed animal, toy car, animal, cat, dog, bird, plant, candle, clock,
lamp, shoe, hat, backpack, wallet, keys, glasses, watch, towel, medicine, cosmetics
"""
OTHERS = """
hand, arm, finger, person, face, table, desk, floor, wall, shelf, window, door, ceiling, shadow,
label, logo, text, sticker, picture, pattern, handle, lid, cap, button, cable
"""


def embedded(lists: dict[str, list[str]]) -> dict[str, Floats]:
    source = {"pretrained_model_name_or_path": TOWER.repository, "revision": TOWER.revision}
    model = OwlViTForObjectDetection.from_pretrained(**source).owlvit
    tokenizer, vectors = AutoTokenizer.from_pretrained(**source), {}
    for name, prompts in lists.items():
        tokens = tokenizer(prompts, padding="max_length", max_length=16, return_tensors="pt")
        with torch.no_grad():
            pooled = model.text_projection(model.text_model(**tokens).pooler_output)
        vectors[name] = unit(pooled.numpy()).astype(np.float16)
    return vectors


def prompts_of(words: str) -> list[str]:
    return [PROMPT.format(word.strip()) for word in words.split(",")]


if __name__ == "__main__":
    lists = zip(WORD_LISTS, map(prompts_of, (THINGS, OTHERS)), strict=True)
    safetensors.numpy.save_file(embedded(dict(lists)), VOCABULARY)
