import numpy as np
import pytest
from shifts import blank_walls, dim_light

from recall_core import Guess, InvalidInputError, RecallError, Recognizer
from recall_core.learners.embedding import embed
from recall_core.model.store import ModelStore


@pytest.fixture
def recognizer(tmp_path, engine):
    return Recognizer(ModelStore.open(tmp_path / "model", engine.id.name), engine)


@pytest.mark.weights
def test_teach_reopen_classify_and_manage(tmp_path, photos):
    book, soap = photos["book"], photos["soap"]
    recognizer = Recognizer.open(tmp_path / "a" / "model", backbone="resnet50-s34", device="cpu")
    assert recognizer.classify(book.asked[:1]) == [Guess("", 0.0, False)]
    [lesson] = recognizer.teach({"book": iter(book.taught[:9])})
    assert (lesson.name, lesson.views, lesson.most_like) == ("book", 9, "")
    assert recognizer.teach({"soap": soap.taught[:9]})[0].most_like == "book"

    recognizer = Recognizer.open(str(tmp_path / "a" / "model"))
    guesses = recognizer.classify([book.asked[0], soap.asked[0]])
    assert [(guess.label, guess.known) for guess in guesses] == [("book", True), ("soap", True)]
    assert not recognizer.classify(book.asked[:1], threshold=1.0)[0].known
    assert recognizer.classify([]) == []
    recognizer.rename("soap", "bar")
    recognizer.forget("book")
    assert recognizer.categories == ["bar"]
    recognizer.undo(2)
    assert recognizer.categories == ["book", "soap"]
    other = Recognizer.open(tmp_path / "other", backbone="resnet50-s34")
    other.merge(tmp_path / "a" / "model")
    recognizer.forget_all()
    assert recognizer.categories == []
    assert other.classify([book.asked[0], soap.asked[0]]) == guesses


@pytest.mark.parametrize("copies", [1, 12])
def test_one_motionless_view_is_enough_and_is_not_what_gets_stored(
    recognizer, engine, photos, tmp_path, copies
):
    view, later = photos["scissors"].taught[0], photos["scissors"].asked[0]
    recognizer.teach({"scissors": [view] * copies})
    assert recognizer.classify([later])[0].known
    # In other light, ResNet50 needs the lower threshold of docs/results.md.
    guesses = recognizer.classify([later, dim_light(later), *blank_walls(3)], threshold=0.325)
    assert [guess.known for guess in guesses] == [True, True, False, False, False]
    [mean] = ModelStore(tmp_path / "model").model.learner.means
    assert np.linalg.norm(mean - embed(engine.extract([view]))[0]) > 0.1


def test_a_look_alike_is_reported(recognizer, photos):
    recognizer.teach({"book": photos["book"].taught[:8], "tray": photos["tray"].taught[:8]})
    sequence = {"novel": photos["book"].taught[8:16], "spoons": photos["spoons"].taught[:8]}
    novel, spoons = recognizer.teach(sequence)
    assert (novel.most_like, novel.confusable, spoons.confusable) == ("book", True, False)


@pytest.mark.parametrize(
    "images",
    [
        [],
        ["mug.jpg"],
        [np.zeros((8, 8), np.uint8)],
        [np.zeros((8, 8, 3), np.float32)],
        [np.zeros((0, 8, 3), np.uint8)],
        np.zeros((8, 8, 3), np.uint8),
        None,
    ],
)
def test_what_is_no_list_of_images_is_refused(recognizer, images):
    with pytest.raises(InvalidInputError):
        recognizer.teach({"mug": images})
    assert recognizer.categories == []


@pytest.mark.weights
def test_a_file_in_place_of_the_folder_is_a_clear_error(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(RecallError, match="cannot write the model"):
        Recognizer.open(tmp_path / "file")
