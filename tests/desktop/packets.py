"""Small XMP packets, and ExifTool as the other program that reads and writes them."""

import json
import subprocess
from xml.sax.saxutils import escape


def bag(name, words):
    items = "".join(f"<rdf:li>{escape(word)}</rdf:li>" for word in words)
    return f"<{name}><rdf:Bag>{items}</rdf:Bag></{name}>" if words else ""


def packet(flat=(), paths=(), more=""):
    return f"""<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description rdf:about="" xmlns:dc="http://purl.org/dc/elements/1.1/"
 xmlns:lr="http://ns.adobe.com/lightroom/1.0/" xmlns:digiKam="http://www.digikam.org/ns/1.0/">
{bag("dc:subject", flat)}{bag("lr:hierarchicalSubject", paths)}{more}
</rdf:Description></rdf:RDF></x:xmpmeta>""".encode()


class ExifTool:
    def __init__(self, program):
        self.program = program

    def write(self, file, *assignments):
        self._run("-overwrite_original", *assignments, file)

    def read(self, file):
        """Every XMP value and warning, by group and name."""
        values = json.loads(
            self._run("-json", "-G1", "-a", "-struct", "-XMP:all", "-Warning", file)
        )
        return {name: value for name, value in values[0].items() if name != "SourceFile"}

    def paths(self, file):
        return self.read(file).get("XMP-lr:HierarchicalSubject", [])

    def _run(self, *arguments):
        return subprocess.run([self.program, *arguments], check=True, capture_output=True).stdout
