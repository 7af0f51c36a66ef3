from .grid import Family as Family
from .grid import Grid as Grid
from .papers.reproduction import reproduce as reproduce
from .results import Curve as Curve
from .results import Results as Results
from .sweeping import sweep as sweep
