"""Russo & Pacchiano, Adaptive Exploration for Multi-Reward Multi-Policy Evaluation (ICML 2025)."""
