from repot.plugin import Plugin, Section


class Notes(Section):
    replicas: int = 2


PLUGIN = Plugin(section=Notes, program="notes_program")
