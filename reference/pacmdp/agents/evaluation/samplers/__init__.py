"""The table of agents. Each module here defines `AGENTS`, as {agent name: {variant name: Sampler}}."""

import importlib
import pkgutil
from collections.abc import Mapping
from functools import cache

from pacmdp.agents.evaluation.sampler import Sampler
from pacmdp.errors import InputError, suggestion


@cache
def agents() -> Mapping[str, Mapping[str, Sampler]]:
    modules = (importlib.import_module(f"{__name__}.{found.name}") for found in pkgutil.iter_modules(__path__))
    return {name: variants for module in modules for name, variants in module.AGENTS.items()}


def find_sampler(agent: str, variant: str) -> Sampler:
    if agent not in agents():
        raise InputError("agent", f"unknown agent {agent!r}; {suggestion(str(agent), agents())}")
    variants = agents()[agent]
    if variant not in variants:
        raise InputError("variant", f"{agent} has no variant {variant!r}; {suggestion(str(variant), variants)}")
    return variants[variant]
