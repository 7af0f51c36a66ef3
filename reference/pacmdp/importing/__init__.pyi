from .archives import from_npz as from_npz
from .gym_tables import from_gymnasium as from_gymnasium
from .layouts import from_arrays as from_arrays
from .layouts import from_pairs as from_pairs
from .live import LiveEnvironment as LiveEnvironment
from .model import Model as Model
from .spreadsheets import from_csv as from_csv
