"""One package for each kind of model, listed in `registry`.

Each package has the same files:

- `config.py`: the `BaseSettings` subclass whose fields are the kind's `--set` keys.
- `training.py`: `train_tagger(context, config)`, which returns an immutable `Tagger`.
- `model.py`: the components that predict, save and load. It imports no training library. A kind that only combines
  other kinds' components, such as `hybrid`, has none.
"""
