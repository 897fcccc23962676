"""Installs and supervises the local Postgres, Valkey, workers and Flower."""
