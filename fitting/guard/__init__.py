"""Fits the guard's detector of drawn words and its risk score: python -m fitting.guard"""
