"""Fits the restorer's weights: CAMO_DATA_DIR=... python -m fitting"""
