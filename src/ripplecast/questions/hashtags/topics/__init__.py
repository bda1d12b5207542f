"""The parts of the topical translation models and their baselines."""
