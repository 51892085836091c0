import os
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from PIL import Image

ROOT = Path(__file__).parents[2]
TRAIN = ["torch", "torchvision", "timm", "onnxscript"]
NOT_ON_A_ROBOT = [*TRAIN, "transformers", "openvino", "matplotlib", "psutil"]
ONLY_FOR_BUILDING = ["huggingface_hub", "onnx"]


def files(package):
    found = (
        Path(folder, n) for folder, _, names in os.walk(package, followlinks=True) for n in names
    )
    return {path.relative_to(package) for path in found if path.suffix != ".pyc"}


@pytest.mark.weights
def test_the_wheel_is_whole_and_reaches_a_label_without_torch(photos, tmp_path, own_cache):
    for folder in ("recall_core", "config"):  # pip would build inside the checkout
        shutil.copytree(ROOT / folder, tmp_path / "source" / folder, symlinks=True)
    for file in ("pyproject.toml", "setup.py", "package.xml", "README.md", "LICENSE"):
        shutil.copy(ROOT / file, tmp_path / "source")
    install = "install --quiet --no-deps --no-index --no-build-isolation --target site ./source"
    subprocess.run([sys.executable, "-m", "pip", *install.split()], cwd=tmp_path, check=True)
    assert files(tmp_path / "site/recall_core") == files(ROOT / "recall_core")

    def recall(arguments, without):
        program = (
            f"import sys; sys.modules.update(dict.fromkeys({without}))\n"
            "sys.path.insert(0, 'site')\n"
            "import recall_core.cli.main as cli\n"
            "assert 'site/recall_core' in cli.__file__; cli.main()"
        )
        command = [sys.executable, "-c", program, *arguments.split()]
        return subprocess.check_output(command, cwd=tmp_path).split()

    version = ElementTree.parse(ROOT / "package.xml").findtext("version")
    assert recall("--version", NOT_ON_A_ROBOT) == [b"recall", version.encode()]
    (tmp_path / "photos").mkdir()
    Image.fromarray(photos["book"].asked[0]).save(tmp_path / "photos/1.png")
    recall("teach photos --name book --model model --backbone resnet50-s34", NOT_ON_A_ROBOT)
    recall("export exported --backbone resnet50-s34", NOT_ON_A_ROBOT)
    printed = recall(
        "classify photos --model model --backbone exported", NOT_ON_A_ROBOT + ONLY_FOR_BUILDING
    )
    assert printed[-3::2] == [b"book", b"yes"]
