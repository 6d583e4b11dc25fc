from ._engine.config import config_context as config_context
