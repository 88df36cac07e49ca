"""The built-in estimators, one entry point each.

Each module holds a description and its formula. ``mireg.kernels`` loads numba on first use, so
these modules can be listed without it; jitted code of their own sits in a separate module.
"""
