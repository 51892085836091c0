"""Installs recall_core, as set out in pyproject.toml. colcon builds recall_ros with CMake."""

from pathlib import Path
from xml.etree import ElementTree

from setuptools import setup

# ROS can read the version from nowhere else.
setup(version=ElementTree.parse(Path(__file__).with_name("package.xml")).findtext("version"))
