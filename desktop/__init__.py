"""Folder scans, watching and XMP sidecars."""
