"""The Celery app, its tasks, recovery of lost jobs and the event relay."""
