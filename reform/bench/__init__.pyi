from . import cache as cache
from .predictions import load_predictions as load_predictions
from .trial import load_trial as load_trial
