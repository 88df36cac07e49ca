"""Tournaments: suites become trials, trials are stored, and scores and reports are read from them.

This file imports nothing, so that listing the suites and starting a worker stay quick.
"""
