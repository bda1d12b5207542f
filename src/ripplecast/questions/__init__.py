"""The five questions. Each package lists its models in `MODELS` and defines itself in `question.py`."""
