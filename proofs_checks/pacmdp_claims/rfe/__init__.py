"""Ridel & Cohen, Improved Bounds for Reward-Agnostic and Reward-Free Exploration."""
