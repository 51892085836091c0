"""Installs recall_core, as set out in pyproject.toml. colcon builds recall_ros with CMake."""

from setuptools import setup

setup()
