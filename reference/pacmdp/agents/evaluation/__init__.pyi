from .agent import Agent as Agent
from .estimates import Estimate as Estimate
from .estimates import Guarantee as Guarantee
from .estimates import estimate as estimate
from .results import Evaluation as Evaluation
from .running import evaluate as evaluate
from .running import resume as resume
from .simulation import Simulation as Simulation
