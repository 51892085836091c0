import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

from recall_core.cli.main import app

ROOT = Path(__file__).parents[2]
NOT_ON_A_ROBOT = ["torch", "huggingface_hub", "onnx", "openvino", "matplotlib"]


def files(package):
    found = (
        Path(folder, n) for folder, _, names in os.walk(package, followlinks=True) for n in names
    )
    return {path.relative_to(package) for path in found if path.suffix != ".pyc"}


@pytest.mark.weights
def test_the_wheel_is_whole_and_teaches_with_an_exported_backbone_alone(photos, tmp_path):
    for folder in ("recall_core", "config"):  # pip would build inside the checkout
        shutil.copytree(ROOT / folder, tmp_path / "source" / folder, symlinks=True)
    for file in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / file, tmp_path / "source")
    install = "install --quiet --no-deps --no-index --no-build-isolation --target site ./source"
    subprocess.run([sys.executable, "-m", "pip", *install.split()], cwd=tmp_path, check=True)
    assert files(tmp_path / "site/recall_core") == files(ROOT / "recall_core")

    app(["export", str(tmp_path / "exported")], standalone_mode=False)
    (tmp_path / "photos").mkdir()
    Image.fromarray(photos["book"].asked[0]).save(tmp_path / "photos/1.png")
    program = (
        f"import sys; sys.modules.update(dict.fromkeys({NOT_ON_A_ROBOT}))\n"
        "sys.path.insert(0, 'site')\n"
        "import recall_core.cli.main as cli; assert 'site/recall_core' in cli.__file__; cli.main()"
    )
    for arguments in ("teach photos --name book", "classify photos"):
        options = f"{arguments} --model model --backbone exported".split()
        printed = subprocess.check_output([sys.executable, "-c", program, *options], cwd=tmp_path)
    assert printed.split()[-3::2] == [b"book", b"yes"]
