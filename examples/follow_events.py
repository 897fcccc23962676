"""Print each photo that gets a given tag, also those that were tagged while this wasn't running.

python examples/follow_events.py WORD
"""

import sys

from kintag.client import Client

word = sys.argv[1]
with Client() as client:
    for event in client.subscribe("follow-events", after=0).events():
        result = event.result
        if not result.rejected and word in (tag.word for tag in result.tags):
            print(result.source, flush=True)
