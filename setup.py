"""Build the compiled loops. Without a compiler the install goes on, with the NumPy kernels."""

from setuptools import Extension, setup

LOOPS = Extension("fourfold._kernels._loops", ["src/fourfold/_kernels/_loops.pyx"], optional=True)

setup(ext_modules=[LOOPS])
