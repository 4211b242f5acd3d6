"""The product's own settings, with the tripwires that the fault tests set off."""

from argumark.settings import *  # noqa: F403
from argumark.settings import ARGUMARK_HOME
from tests.faults import tripwires

tripwires.install(ARGUMARK_HOME)
