"""Compiled arithmetic. Every sum runs in ascending index order, with separate multiplies and adds.

Importing any of these modules imports Numba, so Python calls them through `compiled`.
"""
