from argumark.settings import *  # noqa: F403
