"""`Web`, and the default one whose methods are the package's functions.

Methods import what they need when called: a first search should not pay for the rest.
"""

from webmagic.api.admin import AdminMethods
from webmagic.api.archives import ArchiveMethods
from webmagic.api.chasing import ChasingMethods
from webmagic.api.review import ReviewMethods
from webmagic.api.sites import SiteMethods


class Web(ChasingMethods, SiteMethods, ArchiveMethods, ReviewMethods, AdminMethods):
    """Everything that webmagic does, on one home folder.

    With no `home` it uses `WEBMAGIC_HOME`, or else the user's own folders. It can be shared
    between threads, and sent to worker processes with its open archive.
    """


default = Web()
default._is_default = True

add = default.add
add_records = default.add_records
archive = default.archive
changes = default.changes
check_quotes = default.check_quotes
cite = default.cite
cited_by = default.cited_by
configure = default.configure
dedupe = default.dedupe
delete_key = default.delete_key
doctor = default.doctor
fetch = default.fetch
flow = default.flow
forget = default.forget
gc = default.gc
history = default.history
links = default.links
load = default.load
log = default.log
open = default.open
pack = default.pack
passages = default.passages
pin = default.pin
quota = default.quota
quote = default.quote
references = default.references
search = default.search
search_log = default.search_log
set_key = default.set_key
settings = default.settings
show = default.show
stamp = default.stamp
tables = default.tables
timeline = default.timeline
usage = default.usage
verify = default.verify
