"""Usage: python -m driver deploy SETTINGS_AS_JSON CREDENTIALS | validate CONFIG | render CONFIG"""

import json
import os
import sys
from pathlib import Path

from . import configuration, stages

if __name__ == "__main__":
    project = Path(os.environ["LEGACY_PROJECT"])
    configuration.answer_look_ups()
    match sys.argv[1:]:
        case ["deploy", settings, credentials]:
            file = project / "nebari-config.yaml"
            if not file.exists():
                configuration.write(file, json.loads(settings))
            stages.deploy(project, configuration.read(file), Path(credentials))
        case ["validate", config]:
            configuration.read(Path(config))
        case ["render", config]:
            stages.render(project, configuration.read(Path(config)))
        case _:
            sys.exit(__doc__)
