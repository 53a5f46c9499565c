from mailstores.fixtures import *  # noqa: F403
