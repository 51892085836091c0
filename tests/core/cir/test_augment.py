import pytest
import torch
from torch.testing import assert_close
from torchvision.transforms.v2 import functional as theirs

from recall_core.cir.augment import colour, geometry, policies, recipes

BILINEAR = {"interpolation": theirs.InterpolationMode.BILINEAR}
RECIPES = ["crop_and_mirror", "for_dwgrnet", "for_horde", "for_contrast", "for_classification"]


@pytest.mark.parametrize(
    ("ours", "reference", "low", "high"),
    [
        (colour.brightness, theirs.adjust_brightness, 0.1, 1.9),
        (colour.contrast, theirs.adjust_contrast, 0.1, 1.9),
        (colour.saturation, theirs.adjust_saturation, 0.1, 1.9),
        (colour.sharpness, theirs.adjust_sharpness, 0.1, 1.9),
        (colour.hue, theirs.adjust_hue, -0.5, 0.5),
        (colour.solarized, theirs.solarize, 0, 1),
        (colour.posterized, lambda image, bits: theirs.posterize(image, round(bits)), 1, 8),
        (policies.OPERATIONS["Rotate"], lambda i, by: theirs.rotate(i, 30 * by, **BILINEAR), -1, 1),
    ],
)
def test_a_batch_gets_what_torchvision_gives_each_image(images, ours, reference, low, high):
    amounts = torch.linspace(low, high, len(images))
    each = [reference(image, float(amount)) for image, amount in zip(images, amounts, strict=True)]
    assert_close(ours(images, amounts), torch.stack(each), atol=1e-4, rtol=0)


@pytest.mark.parametrize("padding", ["constant", "reflect"])
def test_a_shift_is_a_crop_of_the_padded_image(images, padding):
    padded = torch.nn.functional.pad(images[:1], [4] * 4, padding)[0]
    crops = torch.stack([padded[:, y : y + 32, x : x + 32] for y in range(9) for x in range(9)])
    shifted = geometry.shifted(images[:1].repeat(20, 1, 1, 1), padding)
    matches = (shifted[:, None] == crops).flatten(2).all(dim=2)
    assert matches.any(dim=1).all()
    assert matches.any(dim=0).sum() > 12


def test_a_resized_crop_of_the_top_right_quarter(images):
    dice = torch.tensor([[0, 0.5, 1, 0, 1], [0, 0.5, 1, 0, 0]])
    plain, mirrored = geometry.resized_crop(images[[0, 0]], 0.25, dice)
    expected = theirs.resized_crop(images[0], 0, 16, 16, 16, [32, 32])
    assert_close(plain[:, :-1, 1:], expected[:, :-1, 1:])
    assert_close(mirrored, plain.flip(2))


@pytest.mark.parametrize("name", RECIPES)
def test_each_copy_of_an_image_gets_its_own_changes(images, name):
    copies = images[:1].repeat(64, 1, 1, 1)
    changed = getattr(recipes, name)(copies)
    assert (copies == images[0]).all()
    assert changed.shape == copies.shape
    assert -1e-6 <= changed.min() < changed.max() <= 1 + 1e-6
    assert len(changed.unique(dim=0)) > 45


def test_augmix_changes_an_image_but_stays_close_to_it(images):
    mixed = policies.augmix(images)
    distances = torch.cdist(mixed.flatten(1), images.flatten(1))
    assert distances.argmin(dim=1).tolist() == list(range(8))
    assert distances.min() > 0.01


def test_a_test_view_is_the_same_for_an_image_alone(images):
    assert_close(recipes.fixed_view(images, 3)[5:6], recipes.fixed_view(images[5:6], 3))
    assert not torch.allclose(recipes.fixed_view(images, 3), recipes.fixed_view(images, 4))
