"""Django finds an app's models through this module. Import each from its feature."""

import skill.board.models
import skill.debates.models
import skill.importing.models
import skill.league.models
import skill.ratings.models
