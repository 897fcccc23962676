"""Tag photos from Python, starting the services if they aren't running.

python examples/tag_photos.py PHOTO...
"""

import sys

from kintag.client import Client
from kintag.embedded.services import services

with services() as settings, Client(settings) as client:
    jobs = client.submit_many(sys.argv[1:])
    for result in client.results(jobs):
        print(result.source, result.error or ", ".join(tag.word for tag in result.tags), sep=": ")
