"""Plays a history of jobs through a real slurmctld. See docs/performance.md."""
