import pytest

from recall_core.model.store import ModelStore


def backbone_of(folder, **chosen):
    store = ModelStore.open(folder, **chosen)
    store.save()
    return store.model.backbone.name


@pytest.mark.parametrize(
    ("method", "backbone"),
    [(None, "siglip2-base"), ("quadratic", "siglip2-base"), ("recall-var", "resnet50")],
)
def test_a_method_gets_its_backbone_even_in_a_folder_that_was_opened(tmp_path, method, backbone):
    assert backbone_of(tmp_path / "new", method=method) == backbone
    assert backbone_of(tmp_path / "opened") == "siglip2-base"
    assert backbone_of(tmp_path / "opened", method=method) == backbone


def test_a_model_keeps_the_backbone_that_it_was_given(tmp_path):
    backbone_of(tmp_path, backbone="dinov2-small")
    assert backbone_of(tmp_path, default_backbone="resnet50-s34") == "dinov2-small"
    assert backbone_of(tmp_path, method="recall") == "dinov2-small"
